package caddymodule

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap/zapcore"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/internal/clientaddr"
	"github.com/crawlgate/crawlgate/internal/gate"
	"github.com/crawlgate/crawlgate/policy"
	"github.com/crawlgate/crawlgate/verify"
)

// visitVar is where a request's visit is kept, among Caddy's variables.
const visitVar = "crawlgate.visit"

// visit is what is known of one request. Gates and matchers share it, so that
// a request is verified once.
type visit struct {
	policy.Visitor
	server *caddyhttp.Server
	route  verify.Route
	action gate.Action // none until a gate has decided
	// maybeEdge is set if the address may be that of a trusted CDN whose list is missing.
	maybeEdge bool
	private   bool // the response depends on who the visitor is
}

// waved stands for every undeclared visitor whom a gate let in at a glance, and
// never changes. Those are most requests, which thus allocate nothing.
var (
	waved            = &visit{action: gate.Allow}
	wavedPlaceholder = waved.placeholder
)

// visitOf returns the request's visit, and makes it if there is none yet. With
// wave, an undeclared visitor is let in at once.
func (a *App) visitOf(r *http.Request, wave bool) (_ *visit, justWaved bool) {
	ctx := r.Context()
	vars := varsOf(r)
	if v, ok := vars[visitVar].(*visit); ok {
		return v, false
	}
	v, placeholder := waved, wavedPlaceholder
	if seen := a.identify(r, vars); !wave || seen.Crawler != nil || seen.Trapped {
		v = new(seen)
		placeholder = v.placeholder
	}
	if vars != nil {
		vars[visitVar] = v
	}
	if repl, ok := ctx.Value(caddy.ReplacerCtxKey).(*caddy.Replacer); ok {
		repl.Map(placeholder)
	}
	return v, v == waved
}

// identify takes a request from its client address to its identity.
func (a *App) identify(r *http.Request, vars map[string]any) (v visit) {
	ctx := r.Context()
	v.server, _ = ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	peer := peerOf(vars, v.server)
	v.Addr, v.route = clientaddr.Find(r, peer)
	if peer.Strict && a.needs.cdns != nil && !a.verifier.Edges().Complete(a.needs.cdns) {
		// Caddy stops at an edge that it does not know yet, and takes it for the visitor.
		peer.Strict = false
		v.maybeEdge = clientaddr.Doubted(r, peer, v.Addr)
	}
	v.Verdict = a.verifier.Identify(ctx, verify.Visit{UserAgent: userAgent(r), Addr: v.Addr, Route: v.route, Request: ifSigned(r)})
	if v.Identity == verify.Impostor && doubted(r, &v) {
		v.Verdict = v.Doubted()
	}
	if a.needs.traps > 0 {
		v.Trapped = a.marks.Has(v.Addr) && !a.hides(&v)
	}
	return v
}

func varsOf(r *http.Request) map[string]any {
	vars, _ := r.Context().Value(caddyhttp.VarsCtxKey).(map[string]any)
	return vars
}

// hides reports whether the visit's address is a proxy's, and so stands for many.
func (a *App) hides(v *visit) bool {
	return v.route == verify.Proxied || v.maybeEdge || v.route != verify.Local && a.verifier.Hides(v.Addr)
}

// doubted reports whether a header that is not trusted names another address.
func doubted(r *http.Request, v *visit) bool {
	return v.maybeEdge || clientaddr.Doubted(r, peerOf(varsOf(r), v.server), v.Addr)
}

// overHTTPS reports whether the visitor used HTTPS, to us or to a trusted proxy.
func overHTTPS(r *http.Request) bool {
	trusted, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	return clientaddr.HTTPS(r, trusted)
}

func peerOf(vars map[string]any, server *caddyhttp.Server) (p clientaddr.Peer) {
	p.ClientIP, _ = vars[caddyhttp.ClientIPVarKey].(string)
	p.Trusted, _ = vars[caddyhttp.TrustedProxyVarKey].(bool)
	if server != nil {
		p.Strict, p.Headers = server.TrustedProxiesStrict > 0, server.ClientIPHeaders
	}
	return p
}

func userAgent(r *http.Request) string {
	if values := r.Header["User-Agent"]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// asArrived returns the request's method and URL from before any rewrite.
func asArrived(r *http.Request) (method string, u *url.URL) {
	if original, ok := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request); ok {
		return original.Method, original.URL
	}
	return r.Method, r.URL
}

// ifSigned returns a request that names a signer as it arrived, and otherwise nil.
func ifSigned(r *http.Request) *http.Request {
	if r.Header["Signature-Agent"] == nil {
		return nil
	}
	arrived, ok := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
	if !ok {
		return nil
	}
	u := *arrived.URL
	if u.Scheme = "http"; overHTTPS(r) {
		u.Scheme = "https"
	}
	return &http.Request{Method: arrived.Method, RequestURI: arrived.RequestURI, URL: &u, Host: r.Host, Header: r.Header}
}

// namesOf returns a crawler's names, or empty ones for an undeclared visitor.
func namesOf(c *catalog.Crawler) (id, operator, purpose string) {
	if c == nil {
		return "", "", ""
	}
	return c.ID, c.Operator, c.Purpose.String()
}

func (v *visit) placeholder(key string) (any, bool) {
	name, ok := strings.CutPrefix(key, "http.crawlgate.")
	if !ok {
		return nil, false
	}
	switch id, operator, purpose := namesOf(v.Crawler); name {
	case "identity":
		return v.Identity.String(), true
	case "crawler":
		return id, true
	case "operator":
		return operator, true
	case "purpose":
		return purpose, true
	case "reason":
		return v.Reason.String(), true
	case "action":
		return v.action.String(), true
	}
	return nil, false
}

// MarshalLogObject writes the access log's crawlgate object.
func (v *visit) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	id, _, purpose := namesOf(v.Crawler)
	enc.AddString("crawler", id)
	enc.AddString("purpose", purpose)
	enc.AddString("identity", v.Identity.String())
	enc.AddString("reason", v.Reason.String())
	enc.AddString("action", v.action.String())
	return nil
}
