package catalog

// hintsAtBot is the quick test on each word that decides whether saysBot is
// worth running.
func hintsAtBot(tail uint64) bool {
	switch tail & 0xffffff {
	case 'd'<<16 | 'e'<<8 | 'r', 'l'<<16 | 'e'<<8 | 'r':
		return true
	}
	return false
}

// saysBot reports whether a User-Agent says that it is a bot.
func saysBot(ua string) bool {
	for i := range len(ua) {
		if hasPrefixFold(ua[i:], "crawler") {
			return true
		}
	}
	return false
}
