package caddymodule

import (
	"net/http"
	"net/netip"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/internal/config"
	"github.com/crawlgate/crawlgate/internal/foldlog"
	"github.com/crawlgate/crawlgate/internal/gate"
	"github.com/crawlgate/crawlgate/internal/ipaddr"
	"github.com/crawlgate/crawlgate/internal/termtext"
	"github.com/crawlgate/crawlgate/verify"
)

// maxLogged is how many bytes of a User-Agent, a path or a host are logged.
const maxLogged = 256

// entryKind is the part of a log entry that no request can choose freely.
type entryKind struct {
	log      *zap.Logger
	crawler  *catalog.Crawler
	rule     string
	status   int
	identity verify.Identity
	reason   verify.Reason
	soft     bool
	action   gate.Action
	monitor  bool
}

// entryDetails is the part that comes from the request.
type entryDetails struct{ clientIP, ptr, userAgent, host, method, path string }

type refusalLog = foldlog.Folder[entryKind, entryDetails]

func newRefusalLog() *refusalLog { return foldlog.New(entryKind.write) }

// tell counts and logs what was decided.
func (h *Handler) tell(r *http.Request, v *visit, o *gate.Outcome) {
	h.app.requests.count(v)
	if v.Crawler == nil && o.Action == gate.Allow {
		return
	}
	if v.server != nil && v.server.Logs != nil {
		r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields).Add(zap.Object("crawlgate", v))
	}
	switch {
	case v.Reason == verify.ProxyNotTrusted || v.Reason == verify.ProxySuspected:
		h.warnOfProxy(v, v.Reason)
	case (o.Action == gate.Trap || o.Action == gate.Limit) && doubted(r, v):
		h.warnOfProxy(v, verify.ProxySuspected) // all of an unknown proxy's visitors count as one
	}
	kind := entryKind{h.log, v.Crawler, o.Rule, o.Status, v.Identity, v.Reason, v.Soft, o.Action, h.monitor}
	switch level, _ := kind.message(); {
	case !h.log.Core().Enabled(level):
	case o.Action == gate.Allow:
		kind.write(h.details(r, v), 1)
	default:
		h.app.refusals.Add(kind, v.Addr, func() *entryDetails { return h.details(r, v) })
	}
}

func (h *Handler) details(r *http.Request, v *visit) *entryDetails {
	method, u := asArrived(r)
	d := &entryDetails{
		clientIP:  h.showAddr(v.Addr),
		userAgent: termtext.Clip(userAgent(r), maxLogged),
		host:      termtext.Clip(r.Host, maxLogged),
		method:    termtext.Clip(method, maxLogged),
		path:      termtext.Clip(u.Path, maxLogged),
	}
	if h.LogIPs != config.Masked {
		d.ptr = termtext.Clip(v.PTR, maxLogged)
	}
	return d
}

func (h *Handler) showAddr(addr netip.Addr) string {
	switch {
	case !addr.IsValid():
		return ""
	case h.LogIPs == config.Masked:
		return ipaddr.Network(addr).String()
	}
	return addr.String()
}

func (k entryKind) message() (zapcore.Level, string) {
	switch impostor := k.identity == verify.Impostor; {
	case k.action == gate.Allow:
		return zap.DebugLevel, "allowed crawler"
	case impostor && k.monitor:
		return zap.WarnLevel, "would block impostor"
	case impostor:
		return zap.WarnLevel, "blocked impostor"
	case k.monitor:
		return zap.InfoLevel, "would block crawler"
	}
	return zap.InfoLevel, "blocked crawler"
}

// write logs one entry. The fail2ban filter depends on the order of the fields.
func (k entryKind) write(d *entryDetails, count int) {
	id, operator, purpose := namesOf(k.crawler)
	fields := append(make([]zap.Field, 0, 16),
		zap.String("crawler", id), zap.String("operator", operator), zap.String("purpose", purpose),
		zap.Stringer("identity", k.identity), zap.Stringer("reason", k.reason), zap.Bool("soft", k.soft),
		zap.Stringer("action", k.action), zap.String("rule", k.rule),
	)
	if d != nil {
		fields = append(fields,
			zap.String("client_ip", d.clientIP), zap.String("ptr", d.ptr), zap.String("user_agent", d.userAgent),
			zap.String("host", d.host), zap.String("method", d.method), zap.String("path", d.path),
		)
	}
	if k.action != gate.Allow {
		fields = append(fields, zap.Int("status", k.status))
	}
	level, message := k.message()
	k.log.Log(level, message, append(fields, zap.Int("count", count))...)
}
