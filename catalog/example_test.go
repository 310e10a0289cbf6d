package catalog_test

import (
	"fmt"
	"log"

	"github.com/crawlgate/crawlgate/catalog"
)

func ExampleCatalog_Claim() {
	for _, userAgent := range []string{
		"Mozilla/5.0 (compatible; GPTBot/1.2)",
		"FreshRSS/1.24 like Googlebot",
		"BrandNewCrawler/0.1",
		"curl/8.9.1",
	} {
		if crawler := catalog.Builtin().Claim(userAgent); crawler != nil {
			fmt.Println(crawler.ID, crawler.Purpose)
		} else {
			fmt.Println("no claim")
		}
	}
	// Output:
	// gptbot ai-training
	// freshrss feed
	// unlisted other
	// no claim
}

func ExampleCatalog_With() {
	crawlers, err := catalog.Parse("ours.yaml", []byte(`
- id: partner
  purpose: search
  user_agent: PartnerBot
  ranges: 192.0.2.0/24
`))
	if err != nil {
		log.Fatal(err)
	}
	known, err := catalog.Builtin().With(crawlers...)
	if err != nil {
		log.Fatal(err)
	}
	crawler := known.Claim("partnerbot/2.0")
	fmt.Println(crawler.ID, crawler.Proof)
	// Output: partner partial
}
