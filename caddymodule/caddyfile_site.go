package caddymodule

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/crawlgate/crawlgate/internal/config"
	"github.com/crawlgate/crawlgate/internal/gate"
	"github.com/crawlgate/crawlgate/internal/suggest"
	"github.com/crawlgate/crawlgate/policy"
)

func init() {
	httpcaddyfile.RegisterHandlerDirective(appName, parseSite)
	// Ahead of redirects, rewrites, authentication and every responder.
	httpcaddyfile.RegisterDirectiveOrder(appName, httpcaddyfile.Before, "header")
}

// parseSite reads:
//
//	crawlgate [<matcher>] {
//	    mode enforce|monitor
//	    allow <who>… [<where>…]
//	    block <who>… [<where>…] {
//	        respond …
//	    }
//	    challenge <who>… [<where>…] {
//	        require_javascript
//	    }
//	    limit <n>/<s|m|h|d> <who>… [<where>…] {
//	        shared
//	        over challenge
//	    }
//	    trap <where>… {
//	        for <duration>
//	    }
//	    respond [<body>] <status> | abort
//	    contact <text>
//	    robots [enforce]
//	    log_ips full|masked
//	}
func parseSite(h httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
	d := h.Dispenser
	if d.Next(); d.NextArg() {
		return nil, at(d, fmt.Errorf("%q is not a matcher; options go in a block, each on a line of its own", d.Val()))
	}
	names, err := namesInCaddyfile(h)
	if err != nil {
		return nil, err
	}
	p := siteParser{d: d, names: names}
	err = readBlock(d, "crawlgate option",
		textOption("mode enforce|monitor", &p.Mode),
		p.rule(policy.Allow),
		p.rule(policy.Block),
		p.rule(policy.Challenge),
		option{syntax: "limit <n>/<s|m|h|d> <who>… [<where>…]", least: 2, most: many, repeats: true, block: true, read: p.limit},
		option{syntax: "trap <where>…", least: 1, most: many, repeats: true, block: true, read: p.trap},
		respondOption(&p.Respond),
		option{syntax: "contact <text>", least: 1, most: many, read: func(args []string) error {
			p.Contact = strings.Join(args, " ")
			return nil
		}},
		option{syntax: "robots [enforce]", most: 1, read: func(args []string) error {
			if p.Robots = (&config.Robots{Enforce: len(args) > 0}); p.Robots.Enforce && !strings.EqualFold(args[0], "enforce") {
				return suggest.Unknown("option of robots", args[0], []string{"enforce"})
			}
			return nil
		}},
		textOption("log_ips full|masked", &p.LogIPs),
	)
	return &Handler{Site: p.Site}, err
}

// namesInCaddyfile returns the names that the global options define, so that a
// rule can be checked while its line is still known.
func namesInCaddyfile(h httpcaddyfile.Helper) (policy.Names, error) {
	if names, ok := h.State[appName].(policy.Names); ok {
		return names, nil
	}
	var g config.Global
	if app, ok := h.Option(appName).(httpcaddyfile.App); ok {
		if err := json.Unmarshal(app.Value, &g); err != nil {
			return policy.Names{}, err
		}
	}
	crawlers, err := g.LoadCatalog()
	if err != nil {
		return policy.Names{}, err
	}
	names := g.Names(crawlers, nil)
	if h.State != nil {
		h.State[appName] = names
	}
	return names, nil
}

type siteParser struct {
	config.Site
	d     *caddyfile.Dispenser
	names policy.Names
}

func (p *siteParser) rule(action policy.Action) option {
	syntax := action.String() + " <who>… [<where>…]"
	return option{syntax: syntax, least: 1, most: many, repeats: true, block: action != policy.Allow, read: func(args []string) (err error) {
		r := config.Rule{Action: action}
		r.Who, r.Where = splitScope(args)
		switch action {
		case policy.Block:
			err = readBlock(p.d, "option of block", respondOption(&r.Respond))
		case policy.Challenge:
			err = readBlock(p.d, "option of challenge", flagOption("require_javascript", &r.RequireJavaScript))
		}
		if p.Rules = append(p.Rules, r); err == nil {
			_, err = r.Compile(p.names)
		}
		return err
	}}
}

func (p *siteParser) limit(args []string) error {
	var l config.Limit
	if err := l.Rate.UnmarshalText([]byte(args[0])); err != nil {
		return err
	}
	l.Who, l.Where = splitScope(args[1:])
	err := readBlock(p.d, "option of limit", flagOption("shared", &l.Shared), textOption("over challenge", &l.Over))
	if p.Limits = append(p.Limits, l); err == nil {
		_, err = l.Compile(p.names)
	}
	return err
}

func (p *siteParser) trap(args []string) error {
	t := config.Trap{Where: args}
	err := readBlock(p.d, "option of trap", durationOption("for", &t.For, config.TrapSpan))
	if p.Traps = append(p.Traps, t); err == nil {
		_, err = t.Compile(p.names)
	}
	return err
}

func splitScope(words []string) (who, where []string) {
	for _, word := range words {
		if policy.IsWhere(word) {
			where = append(where, word)
		} else {
			who = append(who, word)
		}
	}
	return who, where
}

func respondOption(field **gate.Response) option {
	const syntax = "respond [<body>] <status> | abort"
	return option{syntax: syntax, least: 1, most: 2, read: func(args []string) (err error) {
		r, last := new(gate.Response), args[len(args)-1]
		if len(args) == 2 {
			r.Body = args[0]
		}
		if r.Abort = strings.EqualFold(last, "abort"); !r.Abort {
			if r.StatusCode, err = strconv.Atoi(last); err != nil || r.StatusCode == 0 {
				return fmt.Errorf("%q is not a status; this line should be: %s", last, syntax)
			}
		}
		*field = r
		return r.Check()
	}}
}
