package caddymodule

import (
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/crawlgate/crawlgate/internal/cachecontrol"
	"github.com/crawlgate/crawlgate/internal/config"
	"github.com/crawlgate/crawlgate/internal/robotsgate"
)

func init() { caddy.RegisterModule(new(Handler)) }

// Handler is the gate. With no options, it lets search and live-fetch bots in,
// and keeps training crawlers, scrapers, scanners and impostors out.
type Handler struct {
	config.Site

	app    *App
	plan   *config.Plan
	log    *zap.Logger
	robots *robotsgate.Gate // nil unless asked for
}

// CaddyModule returns the Caddy module information.
func (*Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.crawlgate", New: func() caddy.Module { return new(Handler) }}
}

// Provision compiles the rules, and warns of those that cannot do what they seem to.
func (h *Handler) Provision(ctx caddy.Context) (err error) {
	if h.app, err = appOf(ctx); err != nil {
		return err
	}
	if h.plan, err = h.Compile(h.app.names); err != nil {
		return err
	}
	h.log = ctx.Logger()
	if h.Robots != nil {
		h.robots = robotsgate.New(robotsgate.Options{
			Catalog: h.app.names.Catalog, Policy: h.plan.Policy,
			Enforce: h.Robots.Enforce, Monitor: h.Mode == config.Monitor, Files: h.app.robotsFiles, Log: h.log,
		})
		h.app.enforcesRobots = h.app.enforcesRobots || h.Robots.Enforce
	}
	for _, w := range h.plan.Policy.Warnings(h.app.names.Catalog) {
		if _, repeated := h.app.warned.LoadOrStore(w.Rule.String()+w.Message, true); !repeated {
			h.log.Warn("rule cannot do what it seems to", zap.Stringer("rule", w.Rule), zap.String("problem", w.Message))
		}
	}
	return nil
}

// ServeHTTP goes from the client address to the claim, the proof and the
// identity, and on to the decision and the answer.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	if h.app.enforcesRobots && robotsgate.Internal(r) {
		return next.ServeHTTP(w, r) // our own request for the site's robots.txt
	}
	v := h.app.identify(r)
	if v.action != undecided {
		return next.ServeHTTP(w, r) // the first gate that a request meets decides alone
	}
	v.tellUpstream(r.Header)
	o := h.decide(r, v, next)
	h.tell(r, v, o)

	switch {
	case o.action != allowed && h.Mode != config.Monitor:
		return h.refuse(w, r, v, o)
	case h.robots != nil && asksForRobots(r):
		return h.robots.Serve(w, r, next)
	case v.private || h.app.hasMatchers:
		return cachecontrol.Private(w, r, next, &v.private)
	}
	return next.ServeHTTP(w, r)
}

func asksForRobots(r *http.Request) bool {
	method, u := asArrived(r)
	return u.Path == "/robots.txt" && (method == http.MethodGet || method == http.MethodHead)
}

var (
	_ caddy.Provisioner           = (*Handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
)
