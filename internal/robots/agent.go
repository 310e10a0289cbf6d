package robots

import "github.com/crawlgate/crawlgate/catalog"

// NamesOf returns the names that address a crawler in robots.txt. Some have
// none, because they send a browser's User-Agent.
func NamesOf(c *catalog.Crawler) []string {
	if len(c.RobotsNames) > 0 {
		return c.RobotsNames
	}
	return c.Tokens[:min(1, len(c.Tokens))]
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
