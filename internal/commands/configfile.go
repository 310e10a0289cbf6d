package commands

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/crawlgate/crawlgate/internal/config"
	"github.com/crawlgate/crawlgate/internal/suggest"
)

var errNoGate = errors.New("no gate stands before this path")

// configFile is as much of a Caddy config as the commands need. They do not
// provision it, which would open its logs and need its secrets.
type configFile struct {
	Storage *struct{ Module, Root string }
	Apps    struct {
		Crawlgate config.Global
		HTTP      struct{ Servers map[string]server }
	}
}

type server struct {
	Routes      []route
	NamedRoutes map[string]route `json:"named_routes"`
}

type route struct {
	Match []struct {
		Host caddyhttp.MatchHost
		Path caddyhttp.MatchPath
	}
	Handle []json.RawMessage
}

// placedGate is one crawlgate handler, and the routes that lead to it.
type placedGate struct {
	site   config.Site
	routes []route
}

func readConfig(name, adapterName string) (file configFile, err error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return file, fmt.Errorf("--config: %w", err)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if isJSON := json.Valid(data) || strings.HasSuffix(strings.ToLower(name), ".json"); adapterName != "" || !isJSON {
		adapter := caddyconfig.GetAdapter(cmp.Or(adapterName, "caddyfile"))
		if adapter == nil {
			return file, fmt.Errorf("--adapter: this Caddy has no adapter %q", adapterName)
		}
		if data, _, err = adapter.Adapt(data, map[string]any{"filename": name}); err != nil {
			return file, err
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return file, fmt.Errorf("%s: %w", name, err)
	}
	return file, nil
}

// gateFor returns the first gate that a request to the host and path would
// meet. Either may be empty. Other matchers are taken to match.
func (f configFile) gateFor(host, path string) (config.Site, error) {
	var gates []placedGate
	for _, name := range slices.Sorted(maps.Keys(f.Apps.HTTP.Servers)) {
		s := f.Apps.HTTP.Servers[name]
		if err := s.collect(s.Routes, nil, &gates); err != nil {
			return config.Site{}, err
		}
	}
	if len(gates) == 0 {
		return config.Site{}, errors.New("no site has the crawlgate directive; leave out --config for the built-in policy")
	}
	var hosts []string
	for _, g := range gates {
		hosts = append(hosts, g.hosts()...)
	}
	hosts = slices.Compact(slices.Sorted(slices.Values(hosts)))

	if host != "" {
		if gates = slices.DeleteFunc(gates, func(g placedGate) bool { return !g.reachedBy(host, "") }); len(gates) == 0 {
			return config.Site{}, suggest.Unknown("host with a gate", host, hosts)
		}
	} else if slices.ContainsFunc(gates, func(g placedGate) bool {
		return !slices.Equal(g.hosts(), gates[0].hosts()) && !reflect.DeepEqual(g.site, gates[0].site)
	}) {
		return config.Site{}, fmt.Errorf("the sites have different policies; pick one with --host: %s", strings.Join(hosts, ", "))
	}
	if path == "" { // the gate for the whole site, if there is one
		return gates[max(0, slices.IndexFunc(gates, func(g placedGate) bool { return g.reachedBy("", "/") }))].site, nil
	}
	i := slices.IndexFunc(gates, func(g placedGate) bool { return g.reachedBy("", path) })
	if i < 0 {
		return config.Site{}, errNoGate
	}
	return gates[i].site, nil
}

func (s server) collect(routes, above []route, gates *[]placedGate) error {
	const maxDepth = 64 // named routes can invoke each other
	if len(above) > maxDepth {
		return fmt.Errorf("routes are nested more than %d deep", maxDepth)
	}
	for _, r := range routes {
		here := append(slices.Clip(above), r)
		for _, raw := range r.Handle {
			var kind struct{ Handler string }
			var h struct {
				config.Site
				Handler, Name string
				Routes        []route
			}
			if json.Unmarshal(raw, &kind) != nil || !slices.Contains([]string{"crawlgate", "subroute", "invoke"}, kind.Handler) {
				continue
			}
			if kind.Handler == "crawlgate" {
				if err := caddy.StrictUnmarshalJSON(raw, &h); err != nil {
					return err
				}
				*gates = append(*gates, placedGate{h.Site, here})
				continue
			}
			if err := json.Unmarshal(raw, &h); err != nil {
				return err
			}
			if kind.Handler == "invoke" {
				h.Routes = []route{s.NamedRoutes[h.Name]}
			}
			if err := s.collect(h.Routes, here, gates); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g placedGate) hosts() (hosts []string) {
	for _, r := range g.routes {
		for _, m := range r.Match {
			hosts = append(hosts, m.Host...)
		}
	}
	return hosts
}

// reachedBy asks Caddy's own matchers. An empty host or path matches any.
func (g placedGate) reachedBy(host, path string) bool {
	req := caddyhttp.PrepareRequest(&http.Request{Host: host, URL: &url.URL{Path: path}}, caddy.NewReplacer(), nil, nil)
	for _, r := range g.routes {
		reached := len(r.Match) == 0
		for _, m := range r.Match {
			hosts, paths := slices.Clone(m.Host), slices.Clone(m.Path)
			if hosts.Provision(caddy.Context{}) == nil && paths.Provision(caddy.Context{}) == nil {
				reached = reached || (host == "" || hosts == nil || hosts.Match(req)) && (path == "" || paths == nil || paths.Match(req))
			}
		}
		if !reached {
			return false
		}
	}
	return true
}
