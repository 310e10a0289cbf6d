package robots

import (
	"strings"

	"github.com/crawlgate/crawlgate/catalog"
)

// NamesOf returns the names that address a crawler in robots.txt, the main one
// first. Some crawlers have none, because they send a browser's User-Agent.
func NamesOf(c *catalog.Crawler) []string {
	if len(c.RobotsNames) > 0 {
		return c.RobotsNames
	}
	var names []string
	for i, token := range c.Tokens {
		// A line such as "Claude-User (claude-code" would address another crawler.
		if i == 0 || !strings.ContainsAny(token, "(/#") {
			names = append(names, token)
		}
	}
	return names
}

// AgentOf returns the crawler under its main name.
func AgentOf(c *catalog.Crawler) Agent {
	if names := NamesOf(c); len(names) > 0 {
		return AgentAs(c, names[0])
	}
	return Agent{IgnoresWildcard: c.IgnoresWildcard}
}

// AgentAs returns the crawler under one of its names. The names of one entry
// in the catalog are separate programs, and each obeys its own group.
func AgentAs(c *catalog.Crawler, name string) Agent {
	agent := Agent{Names: []string{name}, IgnoresWildcard: c.IgnoresWildcard}
	if c.RobotsFallback != "" {
		agent.Names = append(agent.Names, c.RobotsFallback)
	}
	return agent
}
