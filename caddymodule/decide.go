package caddymodule

import (
	"cmp"
	"net/http"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/crawlgate/crawlgate/internal/config"
	"github.com/crawlgate/crawlgate/policy"
)

// retryUnfinished outlasts the time for which a failed DNS lookup is cached.
const retryUnfinished = time.Minute

// action is what the gate did with a request, or in monitor mode would have.
type action uint8

const (
	undecided action = iota
	allowed
	blocked
)

func (a action) String() string { return [...]string{"", "allow", "block"}[a] }

// outcome is a decision, with all that is needed to answer and to log it.
type outcome struct {
	action     action
	rule       string
	status     int // 0 if the request is let in, or the connection aborted
	retryAfter time.Duration
	respond    *config.Response
}

func (h *Handler) decide(r *http.Request, v *visit, next caddyhttp.Handler) outcome {
	target := policy.NewTarget(asArrived(r))
	o := h.applyRules(v, target)
	if o.action == allowed && h.robots != nil && h.Robots.Enforce && v.Crawler != nil && !target.AlwaysOpen() && h.robots.Forbids(r, next, v.Verdict) {
		o = h.block("robots.txt", nil)
	}
	v.action = o.action
	return o
}

func (h *Handler) applyRules(v *visit, t policy.Target) outcome {
	d := h.plan.Policy.Decide(v.Visitor, t)
	switch {
	case d.Action == policy.Allow:
		v.private = v.private || d.Private && h.Mode != config.Monitor
		return outcome{action: allowed, rule: d.Rule.String()}
	case d.Retry:
		return outcome{action: blocked, rule: d.Rule.String(), status: http.StatusServiceUnavailable, retryAfter: retryUnfinished}
	}
	return h.block(d.Rule.String(), h.plan.Rules[d.Rule].Respond)
}

func (h *Handler) block(rule string, own *config.Response) outcome {
	o := outcome{action: blocked, rule: rule, status: http.StatusForbidden, respond: cmp.Or(own, h.Respond)}
	if o.respond != nil && (o.respond.Abort || o.respond.StatusCode != 0) {
		o.status = o.respond.StatusCode
	}
	return o
}
