package outcome

import (
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"
)

// xmlFields takes a document apart, such as a bank's ISO 20022 order. Each path starts with a dot.
func xmlFields(text string) (_ Row, ok bool) {
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return nil, false
	}
	fields, decoder := Row{}, xml.NewDecoder(strings.NewReader(text))
	open := []string{""} // the path of each element that has not ended
	for {
		token, err := decoder.Token()
		if err != nil {
			return fields, errors.Is(err, io.EOF) && len(fields) > 0
		}
		path := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			path += "." + token.Name.Local
			open = append(open, path)
			for _, attr := range token.Attr {
				name := path + "." + attr.Name.Local
				fields[name] = append(fields[name], strconv.Quote(attr.Value))
			}
		case xml.EndElement:
			open = open[:len(open)-1] // the decoder refuses an end without a start
		case xml.CharData:
			if value := strings.TrimSpace(string(token)); value != "" {
				fields[path] = append(fields[path], strconv.Quote(value))
			}
		}
	}
}
