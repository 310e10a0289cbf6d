package verify_test

import (
	"context"
	"fmt"
	"log"
	"net/netip"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/verify"
)

func Example() {
	// A server would start from catalog.Builtin(), call Start once and Close at
	// its end. This one crawler has fixed addresses, so nothing need be fetched.
	crawlers, err := new(catalog.Catalog).With(catalog.Crawler{
		ID: "examplebot", Purpose: catalog.Search, Tokens: []string{"ExampleBot"},
		Ranges: []string{"192.0.2.0/24"}, Proof: catalog.ProofComplete,
	})
	if err != nil {
		log.Fatal(err)
	}
	v, err := verify.New(crawlers, verify.Options{})
	if err != nil {
		log.Fatal(err)
	}

	for _, addr := range []string{"192.0.2.1", "203.0.113.9"} {
		verdict := v.Identify(context.Background(), verify.Visit{UserAgent: "ExampleBot/1.0", Addr: netip.MustParseAddr(addr)})
		fmt.Println(addr, verdict.Identity, verdict.Reason)
	}
	// Output:
	// 192.0.2.1 verified in_list
	// 203.0.113.9 impostor not_in_list
}
