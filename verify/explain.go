package verify

import (
	"context"
	"net/http"
)

// SignatureCheck is what became of one of a request's signatures.
type SignatureCheck struct {
	// Label is its name in Signature-Input. It is empty where the problem is
	// with the headers as a whole.
	Label string `json:"label,omitempty"`
	// Agent is the Signature-Agent that it covers, if any.
	Agent string `json:"agent,omitempty"`
	Valid bool   `json:"valid"`
	// Problem says in plain words why it is not valid.
	Problem string `json:"problem,omitempty"`
}

// ExplainSignatures checks each signature of a request, which is as in
// [Visit.Request]. It returns nothing if the request has none of the three
// signature headers.
func (v *Verifier) ExplainSignatures(_ context.Context, r *http.Request) []SignatureCheck {
	if r.Header["Signature-Agent"] == nil {
		return nil
	}
	return []SignatureCheck{{Problem: "signatures are not checked yet"}}
}
