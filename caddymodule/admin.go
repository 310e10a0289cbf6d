package caddymodule

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/caddyserver/caddy/v2"

	"github.com/crawlgate/crawlgate/verify"
)

func init() { caddy.RegisterModule(adminAPI{}) }

// adminAPI adds crawlgate's routes to Caddy's admin endpoint.
type adminAPI struct{}

// CaddyModule returns the Caddy module information.
func (adminAPI) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "admin.api.crawlgate", New: func() caddy.Module { return new(adminAPI) }}
}

// Routes returns the admin routes.
func (adminAPI) Routes() []caddy.AdminRoute {
	return []caddy.AdminRoute{
		adminRoute(http.MethodGet, "/crawlgate/status", (*App).serveStatus),
	}
}

func adminRoute(method, pattern string, serve func(*App, http.ResponseWriter, *http.Request) error) caddy.AdminRoute {
	return caddy.AdminRoute{Pattern: pattern, Handler: caddy.AdminHandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		if r.Method != method {
			w.Header().Set("Allow", method)
			return caddy.APIError{HTTPStatus: http.StatusMethodNotAllowed, Err: fmt.Errorf("this route takes %s", method)}
		}
		app := runningApp()
		if app == nil {
			return caddy.APIError{HTTPStatus: http.StatusNotFound, Err: errors.New("the running config does not use crawlgate")}
		}
		return serve(app, w, r)
	})}
}

// status is the answer to GET /crawlgate/status.
type status struct {
	verify.Status
	ProxyWarnings []proxyWarning `json:"proxy_warnings"`
}

func (a *App) status() status {
	return status{Status: a.verifier.Status(), ProxyWarnings: a.proxies.all()}
}

func (a *App) serveStatus(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/json")
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(a.status())
}

var _ caddy.AdminRouter = adminAPI{}
