// Package caddymodule is crawlgate's side of Caddy: the app that holds what
// all sites share, the handler that is the gate, the crawler matcher, and a
// source of trusted proxies.
package caddymodule

import (
	"sync"

	"github.com/caddyserver/caddy/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/crawlgate/crawlgate/internal/config"
	"github.com/crawlgate/crawlgate/internal/robotsgate"
	"github.com/crawlgate/crawlgate/policy"
	"github.com/crawlgate/crawlgate/verify"
)

const appName = "crawlgate"

func init() { caddy.RegisterModule(new(App)) }

// App is the state that all sites share: the catalog, the address lists and the
// DNS cache. It is loaded with its defaults if the config leaves it out.
type App struct {
	config.Global

	names    policy.Names
	verifier *verify.Verifier
	refusals *refusalLog
	*lasting

	// What the config's handlers and matchers have asked for.
	hasMatchers, enforcesRobots bool

	warned sync.Map // warnings about rules, which sites that share a snippet repeat
}

// lasting is the state that one config hands on to the next.
type lasting struct {
	requests    *requestCounter
	proxies     proxyWarnings
	robotsFiles *robotsgate.Files
}

// CaddyModule returns the Caddy module information.
func (*App) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: appName, New: func() caddy.Module { return new(App) }}
}

// Provision checks the config. It uses neither the network nor storage, since
// `caddy validate` calls it too.
func (a *App) Provision(ctx caddy.Context) error {
	crawlers, err := a.LoadCatalog()
	if err != nil {
		return err
	}
	opts, err := a.VerifyOptions()
	if err != nil {
		return err
	}
	opts.Storage, opts.Logger = ctx.Storage(), ctx.Slogger()
	if previous := runningApp(); previous != nil {
		a.lasting, opts.Previous = previous.lasting, previous.verifier
	} else {
		a.lasting = &lasting{requests: newRequestCounter(), robotsFiles: robotsgate.NewFiles()}
	}
	if a.verifier, err = verify.New(crawlers, opts); err != nil {
		return err
	}
	a.names = a.Names(crawlers, a.verifier)
	a.refusals = newRefusalLog()

	if registry := ctx.GetMetricsRegistry(); registry != nil {
		for _, c := range []prometheus.Collector{a.requests.vec, healthCollector{a}} {
			if err := registry.Register(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// Start begins the background work, and waits for none of it.
func (a *App) Start() error {
	a.verifier.Start()
	return nil
}

// Stop ends the background work that the next config has not taken over.
func (a *App) Stop() error {
	a.verifier.Close()
	a.refusals.Close()
	return nil
}

// appOf returns the app of the config that is being loaded.
func appOf(ctx caddy.Context) (*App, error) {
	app, err := ctx.App(appName)
	if err != nil {
		return nil, err
	}
	return app.(*App), nil
}

// runningApp returns the app of the config in force, or nil. While a new config
// loads, that is still the old one.
func runningApp() *App {
	loaded, _ := caddy.ActiveContext().AppIfConfigured(appName)
	app, _ := loaded.(*App)
	return app
}

var (
	_ caddy.App         = (*App)(nil)
	_ caddy.Provisioner = (*App)(nil)
)
