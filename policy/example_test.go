package policy_test

import (
	"fmt"
	"log"
	"net/http"
	"net/url"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/policy"
	"github.com/crawlgate/crawlgate/verify"
)

func Example() {
	names := policy.Names{Catalog: catalog.Builtin()}
	who, err := names.ParseWho("gptbot")
	if err != nil {
		log.Fatal(err)
	}
	docs, err := policy.ParseWhere("/docs/*")
	if err != nil {
		log.Fatal(err)
	}
	p := policy.New(policy.NewRule(policy.Allow, who, docs))

	gptbot := policy.Visitor{Verdict: verify.Verdict{Crawler: names.Catalog.ByID("gptbot"), Identity: verify.Verified}}
	for _, path := range []string{"/docs/start", "/blog"} {
		d := p.Decide(gptbot, policy.NewTarget(http.MethodGet, &url.URL{Path: path}))
		fmt.Printf("%s: %s (%s)\n", path, d.Action, d.Rule)
	}
	// Output:
	// /docs/start: allow (allow gptbot /docs/*)
	// /blog: block (default: block ai-training)
}
