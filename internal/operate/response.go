package operate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strings"

	"github.com/payonce/payonce/records"
)

const maxBodyBytes = 8 << 20 // the middleware's default

// ResponseDraft is a response as an operator wrote it. Once stored it can never be corrected, so it
// is checked closely.
type ResponseDraft struct {
	Status int
	// Headers are lines such as "Location: /payouts/1".
	Headers []string
	// Body is JSON, unless a Content-Type header says otherwise.
	Body []byte
	// OpenBodyFile, if set, supplies the body in place of Body. An empty file is taken for a mistake.
	OpenBodyFile func() (io.ReadCloser, error)
}

// build checks the draft, and returns the response to store.
func (d ResponseDraft) build() (*records.Response, error) {
	header, err := parseHeaders(d.Headers)
	if err != nil {
		return nil, err
	}
	body, err := readInput(d.Body, d.OpenBodyFile)
	if err != nil {
		return nil, Invalid.coded(CodeBodyFile, "%v", err)
	}
	if len(body) > 0 && header.Get("Content-Type") == "" {
		header.Set("Content-Type", "application/json; charset=utf-8")
	}
	mediaType, params, err := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), "application/octet-stream"))
	if err != nil {
		return nil, Invalid.coded(CodeHeaderValue, "Content-Type is not a media type such as application/json")
	}
	isJSON := strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
	charset := strings.ToLower(params["charset"])
	isUTF8 := isJSON || charset == "utf-8" || (charset == "" && strings.HasPrefix(mediaType, "text/"))
	if isUTF8 {
		body = withoutByteOrderMark(body)
	}
	switch {
	case d.Status < 200 || d.Status > 599:
		return nil, Invalid.coded(CodeStatusRange, "the status must be from 200 to 599")
	case len(body) > maxBodyBytes:
		return nil, Invalid.errorf("the body is over 8 MiB")
	case len(body) > 0 && (d.Status == http.StatusNoContent || d.Status == http.StatusNotModified):
		return nil, Invalid.errorf("status %d cannot have a body", d.Status)
	case d.OpenBodyFile != nil && len(bytes.TrimSpace(body)) == 0:
		return nil, Invalid.coded(CodeBodyFileEmpty, "the file is empty")
	case isUTF8 && !isUTF8Text(body):
		return nil, Invalid.errorf("the body %s", notUTF8)
	case isJSON && !json.Valid(body):
		return nil, Invalid.coded(CodeBodyNotJSON, "the body is not valid JSON%s. If it is not meant as JSON, give its Content-Type", ExplainJSON(body))
	}
	return &records.Response{Status: d.Status, Header: header, Body: body}, nil
}

// parseHeaders reads lines of the form "Name: value". It refuses the headers that are set when a
// response is sent.
func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	field := regexp.MustCompile("^([A-Za-z0-9!#$%&'*+.^_`|~-]+): *([!-~][ -~]*)$")
	for _, line := range lines {
		parts := field.FindStringSubmatch(line)
		if parts == nil {
			return nil, Invalid.coded(CodeHeaderSyntax, "a header must be 'Name: value', in printable ASCII")
		}
		name := http.CanonicalHeaderKey(parts[1])
		if name == "Content-Length" || name == "Transfer-Encoding" || name == "Connection" || strings.HasPrefix(name, "Idempoten") {
			return nil, Invalid.coded(CodeHeaderValue, "%s is set when the response is sent; leave it out", name)
		}
		header.Add(name, parts[2])
	}
	return header, nil
}
