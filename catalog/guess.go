package catalog

import (
	"slices"
	"strings"
)

// This file guesses whether a User-Agent that holds no token is a bot all the
// same. Taking a person for a bot is far worse than missing a bot, so it
// accepts only the two ways in which bots announce themselves: the contact
// form "compatible; Name; +URL", and a name that ends in "bot" or the like, in
// a place where no phone, app or web address would put one.

// botEndings end the names of bots.
var botEndings = []string{"bot", "crawl", "crawler", "scraper", "spider"}

// notBots have such an ending, and are a make of phone, or surnames.
var notBots = []string{"abbot", "cabot", "cubot", "talbot"}

// personalWords show a phone, or an app on a person's computer. Apps are
// called anything (Tweetbot, iRobot, Spider Solitaire), so there a name says
// nothing.
var personalWords = []string{
	"android", "cfnetwork", "dalvik", "darwin", "electron", "harmonyos", "iemobile", "ios", "ipad",
	"ipados", "iphone", "ipod", "kaios", "macos", "midp", "mobile", "okhttp", "tizen", "tvos", "watchos",
}

// hints are the last three bytes of each of botEndings, and of "compatible".
// Without a word that ends in one, saysBot cannot be true; no word of a
// current browser does.
var hints = func() (tails []wordTail) {
	for _, word := range slices.Concat(botEndings, []string{"compatible"}) {
		tails = append(tails, tailOf(word)&lastThree)
	}
	return tails
}()

const lastThree = 0xffffff

func hintsAtBot(tail wordTail) bool { return slices.Contains(hints, tail&lastThree) }

// saysBot reports whether a User-Agent says that it is a bot.
func saysBot(ua string) bool {
	var named, personal bool
	platformEnd := endOfPlatform(ua)
	for start := 0; start < len(ua); {
		if inAddress := addressLength(ua, start); inAddress > 0 {
			start += inAddress
			continue
		}
		end := wordEnd(ua, start)
		switch word := ua[start:end]; {
		case word == "":
		case equalFold(word, "compatible"):
			if announcesBot(ua[end:]) {
				return true
			}
		case isBotName(word):
			// Among the details of a device, only Name/version is a program.
			named = named || start >= platformEnd || strings.HasPrefix(ua[end:], "/")
		case isOneOf(word, personalWords):
			personal = true
		}
		start = end + 1
	}
	return named && !personal
}

// announcesBot reports whether what follows the word "compatible" is a bot's
// name, or any name and then a contact URL marked with a plus.
func announcesBot(s string) bool {
	s, ok := strings.CutPrefix(s, ";")
	if !ok {
		return false
	}
	nameEnd := strings.IndexAny(s, ";()")
	if nameEnd < 0 {
		nameEnd = len(s)
	}
	name := strings.TrimLeft(s[:nameEnd], " +")
	if hasPrefixFold(name, "msie") {
		return false
	}
	return isBotName(name[:wordEnd(name, 0)]) || strings.Contains(name, " +http") ||
		strings.HasPrefix(strings.TrimLeft(s[nameEnd:], "; ("), "+http")
}

// endOfPlatform returns where a browser's first comment ends. It holds the
// system, the device's model and, in Internet Explorer, whatever toolbars and
// employers have added. It is 0 if the User-Agent has no such comment.
func endOfPlatform(ua string) int {
	if !hasPrefixFold(ua, "mozilla/") && !hasPrefixFold(ua, "opera/") {
		return 0
	}
	product, comment, _ := strings.Cut(ua, "(")
	comment, _, _ = strings.Cut(comment, ")")
	if hasPrefixFold(comment, "compatible") && !strings.Contains(comment, "MSIE") {
		return 0
	}
	return len(product) + 1 + len(comment)
}

// addressLength returns the length of the URL, domain or e-mail address that
// begins at start, or 0. WordPress and many apps send their owner's, and
// robot-shop.example is no robot.
func addressLength(ua string, start int) int {
	const separators = " \t;,()[]"
	if start > 0 && strings.IndexByte(separators, ua[start-1]) < 0 {
		return 0
	}
	field := ua[start:]
	if end := strings.IndexAny(field, separators); end >= 0 {
		field = field[:end]
	}
	name, _, _ := strings.Cut(field, "/")
	dot := strings.LastIndexByte(name, '.')
	isDomain := dot > 0 && dot+1 < len(name) && wordBytes[name[dot+1]] >= 'a'
	if isDomain || strings.Contains(field, "@") || strings.Contains(field, "://") {
		return len(field)
	}
	return 0
}

func isBotName(word string) bool {
	for _, ending := range botEndings {
		if len(word) >= len(ending) && hasPrefixFold(word[len(word)-len(ending):], ending) {
			return !isOneOf(word, notBots)
		}
	}
	return false
}

func isOneOf(word string, lower []string) bool {
	for _, candidate := range lower {
		if equalFold(word, candidate) {
			return true
		}
	}
	return false
}
