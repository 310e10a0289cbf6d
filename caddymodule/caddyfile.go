package caddymodule

import (
	"encoding"
	"fmt"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/crawlgate/crawlgate/internal/config"
	"github.com/crawlgate/crawlgate/internal/suggest"
)

// option is one line that a Caddyfile block may have.
type option struct {
	// syntax starts with the option's name, and is shown when it is misused.
	syntax string
	// least and most bound the number of arguments.
	least, most int
	repeats     bool
	// block is whether read looks for a block of its own.
	block bool
	read  func(args []string) error
}

// homes says where the options go that are most often put in the wrong block.
var homes = func() map[string]string {
	homes := map[string]string{}
	for home, names := range map[string]string{
		"the crawlgate block of the global options": "resolvers dns_timeout refresh mirror catalog crawler network address_only redis",
		"the crawlgate directive of a site":         "mode allow block challenge limit trap contact robots log_ips",
	} {
		for name := range strings.FieldsSeq(names) {
			homes[name] = home
		}
	}
	return homes
}()

const many = 1 << 30

func (o option) name() string { return strings.Fields(o.syntax)[0] }

// readBlock reads the block that follows, if there is one. Every error names
// the line of the option at fault.
func readBlock(d *caddyfile.Dispenser, kind string, options ...option) error {
	var names, seen []string
	for _, o := range options {
		names = append(names, o.name())
	}
	for nesting := d.Nesting(); d.NextBlock(nesting); {
		line := lineOf(d.Token())
		i := slices.Index(names, strings.ToLower(d.Val()))
		if belongs := homes[strings.ToLower(d.Val())]; i < 0 && belongs != "" {
			return at(line, fmt.Errorf("%s belongs in %s", d.Val(), belongs))
		} else if i < 0 {
			return at(line, suggest.Unknown(kind, d.Val(), names))
		}
		o, args := options[i], d.RemainingArgs()
		if !o.repeats && slices.Contains(seen, names[i]) {
			return at(line, fmt.Errorf("%s is given twice; keep one", names[i]))
		}
		seen = append(seen, names[i])
		if len(args) < o.least || len(args) > o.most || !o.block && d.NextBlock(d.Nesting()) {
			return usage(line, o.syntax)
		}
		if err := o.read(args); err != nil {
			return at(line, err)
		}
	}
	return nil
}

// lineOf returns a dispenser that stays at the token, for errors to name.
func lineOf(t caddyfile.Token) *caddyfile.Dispenser {
	d := caddyfile.NewDispenser([]caddyfile.Token{t})
	d.Next()
	return d
}

// placedError is one that already names its file and line.
type placedError struct{ error }

// at adds the dispenser's file and line to an error that has none.
func at(d *caddyfile.Dispenser, err error) error {
	if _, placed := err.(placedError); err == nil || placed { //nolint:errorlint // it is never wrapped
		return err
	}
	return placedError{d.WrapErr(err)}
}

func usage(d *caddyfile.Dispenser, syntax string) error {
	return at(d, fmt.Errorf("this line should be: %s", syntax))
}

func flagOption(name string, field *bool) option {
	return option{syntax: name, read: func([]string) error {
		*field = true
		return nil
	}}
}

func textOption(syntax string, field encoding.TextUnmarshaler) option {
	return option{syntax: syntax, least: 1, most: 1, read: func(args []string) error {
		return field.UnmarshalText([]byte(args[0]))
	}}
}

func stringOption(syntax string, field *string, check func(string) error) option {
	return option{syntax: syntax, least: 1, most: 1, read: func(args []string) error {
		*field = args[0]
		return check(args[0])
	}}
}

func listOption(syntax string, field *[]string, check func(string) error) option {
	return option{syntax: syntax, least: 1, most: many, repeats: true, read: func(args []string) error {
		*field = append(*field, args...)
		for _, arg := range args {
			if err := check(arg); err != nil {
				return err
			}
		}
		return nil
	}}
}

func durationOption(name string, field *caddy.Duration, span config.Span) option {
	return option{syntax: name + " <duration>", least: 1, most: 1, read: func(args []string) error {
		d, err := caddy.ParseDuration(args[0])
		if err != nil {
			return fmt.Errorf("%q is not a duration; give a number and a unit, such as 2s, 30m, 6h or 1d", args[0])
		}
		*field = caddy.Duration(d)
		return span.Check(name, *field)
	}}
}
