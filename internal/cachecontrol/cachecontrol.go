// Package cachecontrol keeps responses that depend on the visitor out of shared
// caches, whatever the site says about caching.
package cachecontrol

import (
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
)

// overriding are the headers that caches obey in preference to Cache-Control.
var overriding = [...]string{"Cdn-Cache-Control", "Cloudflare-Cdn-Cache-Control", "Surrogate-Control", "X-Accel-Expires"}

var noStoreValue = []string{"no-store"}[:1:1]

// NoStore makes the response that is about to be written to w uncacheable.
func NoStore(w http.ResponseWriter) {
	noStore(w.Header())
	afterDeferredHeaders(w, noStore)
}

func noStore(h http.Header) {
	h["Cache-Control"] = noStoreValue
	dropOverriding(h)
}

// Private serves the request through next, and makes the response private if
// the condition holds by the time that it is written.
func Private(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler, condition *bool) error {
	amend := func(h http.Header) {
		if *condition {
			private(h)
		}
	}
	afterDeferredHeaders(w, amend)
	a := newAmender(w, amend)
	err := next.ServeHTTP(a, r)
	a.amendOnce() // an error page, or an empty 200, is written above us
	return err
}

func private(h http.Header) {
	kept := []string{"private"}
	for _, value := range h["Cache-Control"] {
		quoted := false
		for directive := range strings.FieldsFuncSeq(value, func(r rune) bool {
			quoted = quoted != (r == '"')
			return r == ',' && !quoted
		}) {
			directive = strings.TrimSpace(directive)
			switch name, _, _ := strings.Cut(strings.ToLower(directive), "="); name {
			case "", "public", "private", "s-maxage":
			default:
				kept = append(kept, directive)
			}
		}
	}
	h.Set("Cache-Control", strings.Join(kept, ", "))
	dropOverriding(h)
}

func dropOverriding(h http.Header) {
	for _, name := range overriding {
		delete(h, name)
	}
}

var headersPackage = reflect.TypeFor[headers.Handler]().PkgPath()

// afterDeferredHeaders has the last word over a header directive that ran before
// the gate, as it does when the gate is inside handle. Such a directive may put
// off its changes until the response is written, in a wrapper around the writer
// that Caddy offers no way past; so amend goes in underneath that wrapper.
func afterDeferredHeaders(w http.ResponseWriter, amend func(http.Header)) {
	var deepest *caddyhttp.ResponseWriterWrapper
	for {
		wrapper, ok := w.(interface{ Unwrap() http.ResponseWriter })
		if !ok {
			break
		}
		if v := reflect.Indirect(reflect.ValueOf(w)); v.Type().PkgPath() == headersPackage && v.Kind() == reflect.Struct {
			if field := v.FieldByName("ResponseWriterWrapper"); field.IsValid() {
				deepest, _ = reflect.TypeAssert[*caddyhttp.ResponseWriterWrapper](field)
			}
		}
		w = wrapper.Unwrap()
	}
	if deepest != nil {
		deepest.ResponseWriter = newAmender(deepest.ResponseWriter, amend)
	}
}

// amender changes the header just before it is written.
type amender struct {
	caddyhttp.ResponseWriterWrapper
	amend func(http.Header)
	done  bool
}

func newAmender(w http.ResponseWriter, amend func(http.Header)) *amender {
	return &amender{ResponseWriterWrapper: caddyhttp.ResponseWriterWrapper{ResponseWriter: w}, amend: amend}
}

func (a *amender) amendOnce() {
	if !a.done {
		a.done = true
		a.amend(a.Header())
	}
}

func (a *amender) WriteHeader(status int) {
	if status >= http.StatusOK {
		a.amendOnce()
	}
	a.done = a.done || status == http.StatusSwitchingProtocols
	a.ResponseWriter.WriteHeader(status)
}

func (a *amender) Write(p []byte) (int, error) {
	a.amendOnce()
	return a.ResponseWriter.Write(p)
}

func (a *amender) ReadFrom(r io.Reader) (int64, error) {
	a.amendOnce()
	return a.ResponseWriterWrapper.ReadFrom(r)
}

// FlushError is what http.ResponseController looks for.
func (a *amender) FlushError() error {
	a.amendOnce()
	return http.NewResponseController(a.ResponseWriter).Flush()
}
