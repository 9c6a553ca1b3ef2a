package hashing

import (
	"bytes"
	"errors"
	"strings"

	"github.com/payonce/payonce/internal/decompress"
)

// The ways to read content. The kind is hashed with the data, so raw bytes can't
// pass for the canonical form of something else.
const (
	kindBytes     = "bytes"
	kindEncoded   = "encoded"
	kindForm      = "form"
	kindJSON      = "json"
	kindMultipart = "multipart"
)

const whitespace = " \t\r\n"

// content is a body or a query in the form in which it is compared.
type content struct {
	kind   string
	detail string // what else decides data's meaning: a coding, a boundary or a media type
	data   []byte
}

func (r Request) canonicalBody() (content, error) {
	limit := r.MaxBytes
	if limit <= 0 {
		limit = defaultMaxBytes
	}
	if int64(len(r.Body)) > limit {
		return content{}, ErrTooLarge
	}
	codings := strings.ToLower(strings.TrimSpace(r.ContentEncoding))
	body, err := decompress.Body(r.Body, codings, limit)
	if errors.Is(err, decompress.ErrTooLarge) {
		return content{}, ErrTooLarge
	}
	if err != nil {
		return content{kind: kindEncoded, detail: codings, data: r.Body}, nil //nolint:nilerr // The handler answers it.
	}
	if r.Rewrite != nil {
		if rewritten := r.Rewrite(bytes.Clone(body)); rewritten != nil {
			body = rewritten
		}
	}
	return canonicalContent(r.ContentType, body), nil
}

func canonicalContent(contentType string, body []byte) content {
	raw := content{kind: kindBytes, data: body}
	if len(body) == 0 {
		return raw
	}
	media, _, _ := strings.Cut(contentType, ";")
	media = strings.ToLower(strings.TrimSpace(media))

	switch {
	case media == "application/json", strings.HasSuffix(media, "+json"):
		return canonicalJSON(body)
	case media == "", media == "text/plain":
		if opensWith(body, "{[") {
			return canonicalJSON(body)
		}
	case media == "application/x-www-form-urlencoded":
		// curl declares everything a form, and the handler picks the parser. Under
		// a form's rules "a+b" equals "a b", which is wrong for JSON and XML. Under
		// JSON's rules, moving a member that holds "&amount=1" changes nothing,
		// which is wrong for a form.
		if !opensWith(body, `{["<`) {
			return canonicalForm(body)
		}
		if opensWith(body, "{[") && bytes.IndexByte(body, '&') < 0 {
			return canonicalJSON(body)
		}
	case media == "multipart/form-data", media == "multipart/mixed":
		return canonicalMultipart(contentType, body)
	}
	return raw
}

// opensWith reports whether the first byte after white space is one of chars.
func opensWith(body []byte, chars string) bool {
	body = bytes.TrimLeft(body, whitespace)
	return len(body) > 0 && strings.IndexByte(chars, body[0]) >= 0
}
