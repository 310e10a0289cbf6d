// Package challenge asks a browser for a small proof of work, or without
// JavaScript for a short wait, and gives it a pass for a week.
//
// The answer comes back to the URL that was asked for, as one more query
// parameter. So it reaches the same gate whatever that gate's matcher is, and
// there is no return address that could lead elsewhere.
package challenge

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	answerParam = "crawlgate-answer="

	// The hash of a puzzle and its answer must start with this many zero bits.
	// That stays within seconds on an old phone, or with the JIT compiler off.
	difficulty = 16

	waitSeconds = 2
	// leastWait leaves room for the clocks of a fleet to differ.
	leastWait   = waitSeconds*time.Second - 500*time.Millisecond
	puzzleLasts = 30 * time.Minute
	puzzleData  = 8 + 4 // when it was set, and some chance; 32 characters with its seal
)

// Visitor is what a pass is tied to.
type Visitor struct {
	Host string
	// Network is the zero Prefix for all whose address a proxy hides.
	Network netip.Prefix
	HTTPS   bool
}

// Options are the owner's.
type Options struct {
	RequireJavaScript bool
	Contact           string
}

// Ask answers a request with the challenge. Method and u are as it arrived.
func (c *Challenger) Ask(w http.ResponseWriter, r *http.Request, method string, u *url.URL, v Visitor, o Options) {
	data := binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixMilli()))
	data = append(data, make([]byte, puzzleData-len(data))...)
	rand.Read(data[8:])
	puzzle := base64.RawURLEncoding.EncodeToString(append(data, c.seal("puzzle", v, data)...))

	p := page{Options: o, Puzzle: puzzle, Back: backTo(u), Unsent: !fetches(method)}
	if p.Answer = p.Back + "?"; strings.Contains(p.Back, "?") {
		p.Answer = p.Back + "&"
	}
	p.Answer += answerParam + puzzle
	p.write(w, r, v)
}

// IsAnswer reports whether a request for u answers a challenge.
func IsAnswer(method string, u *url.URL) bool {
	return fetches(method) && strings.Contains(u.RawQuery, answerParam) && answerIn(u) != ""
}

func fetches(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// Redeem gives a pass for a good answer, and reports whether it did. Good or
// bad, it sends the visitor back to the URL first asked for: one whose network
// has changed, or whose tab slept, is simply asked again there.
func (c *Challenger) Redeem(w http.ResponseWriter, r *http.Request, u *url.URL, v Visitor, contact string) bool {
	how := c.judge(answerIn(u), v)
	if _, err := r.Cookie(v.cookieName("probe")); err != nil && how != 0 && stamps(r, v) == nil {
		// A pass would not come back either, and the visitor would go round for ever.
		page{Options: Options{Contact: contact}, Back: backTo(u), NoCookies: true}.write(w, r, v)
		return false
	}
	if how != 0 {
		c.grant(w, r, v, how)
	}
	w.Header().Set("Location", backTo(u))
	w.WriteHeader(http.StatusSeeOther)
	return how != 0
}

// judge returns what an answer proves, or 0. It is <puzzle> or <puzzle>.<number>.
func (c *Challenger) judge(answer string, v Visitor) proof {
	puzzle, number, hasNumber := strings.Cut(answer, ".")
	data, err := base64.RawURLEncoding.DecodeString(puzzle)
	if err != nil || len(data) != puzzleData+sealSize || !hmac.Equal(data[puzzleData:], c.seal("puzzle", v, data[:puzzleData])) {
		return 0
	}
	age := time.Since(time.UnixMilli(int64(binary.BigEndian.Uint64(data))))
	switch n, err := strconv.ParseUint(number, 10, 32); {
	case age > puzzleLasts:
	case err == nil && solves(puzzle, uint32(n)):
		return worked
	case !hasNumber && age >= leastWait:
		return waited
	}
	return 0
}

func solves(puzzle string, n uint32) bool {
	sum := sha256.Sum256(binary.BigEndian.AppendUint32([]byte(puzzle), n))
	return binary.BigEndian.Uint32(sum[:])>>(32-difficulty) == 0
}

func answerIn(u *url.URL) string {
	for param := range strings.SplitSeq(u.RawQuery, "&") {
		if answer, ok := strings.CutPrefix(param, answerParam); ok && answer != "" {
			return answer
		}
	}
	return ""
}

// backTo returns u without any answer, as a reference relative to u itself. No
// path can make that lead off the site, and it holds behind a proxy that strips
// a prefix.
func backTo(u *url.URL) string {
	path := u.EscapedPath()
	back := "./" + path[strings.LastIndexByte(path, '/')+1:]
	params := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(p string) bool { return strings.HasPrefix(p, answerParam) })
	if len(params) > 0 && (u.RawQuery != "" || u.ForceQuery) {
		back += "?" + strings.Join(params, "&")
	}
	return back
}
