package outcome

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// idForm is a string that two fields are unlikely to share by chance. Times and small numbers are not.
var idForm = regexp.MustCompile(`^"([\w-]{20,}|[A-Za-z][\w-]{7,})"$`)

// link is two fields that hold the same new id, such as a payout's row and the response.
type link [2]field

// compareLinks finds an id that was made again in a later attempt. Its value varies, but not where it goes.
func (m Model) compareLinks(got fields) (found []Difference) {
	want := m.links(m.fields[0])
	for _, run := range m.fields[1:] {
		links := m.links(run)
		maps.DeleteFunc(want, func(l link, _ bool) bool { return !links[l] })
	}
	links := m.links(got)
	for l := range want {
		if !links[l] {
			place := fmt.Sprintf("%s and %s", l[0], l[1])
			found = append(found, Difference{l[0].table, place, place + " hold different ids, where a clean run has one id in both"})
		}
	}
	slices.SortFunc(found, func(a, b Difference) int { return cmp.Compare(a.Place, b.Place) })
	return found
}

func (m Model) links(run fields) map[link]bool {
	places := map[string][]field{}
	for f, values := range run {
		for _, value := range slices.Compact(slices.Clone(values)) {
			if idForm.MatchString(value) && !m.always(f, value) {
				places[value] = append(places[value], f)
			}
		}
	}
	links := map[link]bool{}
	for _, sharing := range places {
		for _, a := range sharing {
			for _, b := range sharing {
				if a.String() < b.String() {
					links[link{a, b}] = true
				}
			}
		}
	}
	return links
}

// always reports whether the field has the value in every clean run, as it has one from the seed.
func (m Model) always(f field, value string) bool {
	return !slices.ContainsFunc(m.fields, func(run fields) bool {
		_, has := slices.BinarySearch(run[f], value)
		return !has
	})
}
