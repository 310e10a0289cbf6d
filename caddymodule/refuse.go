package caddymodule

import (
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/crawlgate/crawlgate/internal/cachecontrol"
	"github.com/crawlgate/crawlgate/verify"
)

var (
	plainText = []string{"text/plain; charset=utf-8"}[:1:1]
	noSniff   = []string{"nosniff"}[:1:1]
)

// refuse writes the answer itself. An error would go to the site's
// handle_errors, which may answer 200 or pass the request upstream.
func (h *Handler) refuse(w http.ResponseWriter, r *http.Request, v *visit, o outcome) error {
	if o.respond != nil && o.respond.Abort {
		panic(http.ErrAbortHandler) // as Caddy's own abort does
	}
	cachecontrol.NoStore(w)
	header := w.Header()
	header["Content-Type"] = plainText
	if o.retryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int((o.retryAfter+time.Second-1)/time.Second)))
	}
	body := explain(v, o)
	if o.respond != nil && o.respond.Body != "" {
		header["X-Content-Type-Options"] = noSniff // placeholders may bring in the request's text
		body = r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer).ReplaceKnown(o.respond.Body, "")
		if h.Contact != "" {
			body += "\nContact: " + h.Contact + "\n"
		}
	} else if h.Contact != "" {
		body = body[:len(body)-1] + " Contact: " + h.Contact + "\n"
	}
	w.WriteHeader(o.status)
	_, _ = io.WriteString(w, body) // a client that has left is no error of ours
	return nil
}

// explain returns the one line that a refused visitor gets.
func explain(v *visit, o outcome) string {
	switch {
	case o.retryAfter > 0:
		return "This request could not be checked just now. Try again later.\n"
	case v.Identity == verify.Impostor:
		return "This request does not come from the crawler that it names.\n"
	case v.Reason == verify.AddressOnly:
		return "This address belongs to a crawler that this site does not admit.\n"
	case v.Crawler != nil:
		return "This site does not admit this crawler here.\n"
	}
	return "This site does not admit this request.\n"
}
