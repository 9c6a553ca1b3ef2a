package respell_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/payoncetest/internal/respell"
)

const (
	asJSON = "application/json"
	asForm = "application/x-www-form-urlencoded"
)

func TestBodiesAreRespelledAsClientsDo(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{asJSON, `{"amount":1250,"to":{"url":"a/b","tags":[1.5,true,null]}}`, `{ "to": { "tags": [ 1.5, true, null ], "url": "a\/b" }, "amount": 1250.0 }`},
		{asJSON + "; charset=utf-8", "{\r\n  \"a\": \"\\\\/\\/\",\r\n  \"b\": -1e3\r\n}\r\n", `{ "b": -1e3, "a": "\\\/\/" }`},
		{"", `{"a":1}`, `{ "a": 1.0 }`},
		{asForm, "amount=1250&to=a+b&id=1&id=2", "to=a%20b&id=1&id=2&amount=1250"},
	} {
		got, ok := respell.Body(c.contentType, []byte(c.body))
		assert.True(t, ok, c.body)
		assert.Equal(t, c.want, string(got))
	}
}

func TestSomeBodiesHaveOneSpelling(t *testing.T) {
	for _, c := range [][2]string{{asJSON, ""}, {asJSON, `{"a":1,"a":2}`}, {asForm, "amount=1"}, {"text/xml", "<a>1+1&amp;</a>"}} {
		_, ok := respell.Body(c[0], []byte(c[1]))
		assert.False(t, ok, c[1])
	}
}

func FuzzRespelledJSONMeansTheSame(f *testing.F) {
	f.Add([]byte(`{"a,":[1,-0,{"b":"\\/"}], "c" : {}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		got, ok := respell.Body(asJSON, body)
		var was, is any
		if !ok || json.Unmarshal(body, &was) != nil {
			return
		}
		require.NoError(t, json.Unmarshal(got, &is))
		require.Equal(t, was, is)
	})
}
