package ipaddr

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
)

func TestSetAgreesWithItsPrefixes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Few byte values, so that prefixes nest, touch and reach the ends of the range.
	randomAddr := func() netip.Addr {
		b := make([]byte, []int{4, 16}[random.IntN(2)])
		for i := range b {
			b[i] = []byte{0, 0, 0, 1, 255, 255}[random.IntN(6)]
		}
		addr, _ := netip.AddrFromSlice(b)
		return addr
	}
	randomPrefix := func() netip.Prefix {
		addr := randomAddr()
		return netip.PrefixFrom(addr, random.IntN(addr.BitLen()+1))
	}
	outcomes := map[bool]int{}
	for range 3000 {
		prefixes := make([]netip.Prefix, random.IntN(12))
		tries := []netip.Addr{{}, randomAddr(), randomAddr(), netip.MustParseAddr("::ffff:0.0.0.1")}
		for i := range prefixes {
			prefixes[i] = randomPrefix()
			first := prefixes[i].Masked().Addr()
			last := first.AsSlice()
			for bit := prefixes[i].Bits(); bit < first.BitLen(); bit++ {
				last[bit/8] |= 0x80 >> (bit % 8)
			}
			end, _ := netip.AddrFromSlice(last)
			tries = append(tries, first, first.Prev(), end, end.Next())
		}
		set := NewSet(append(prefixes, netip.Prefix{}))
		for _, addr := range tries {
			want := slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(addr) })
			if outcomes[want]++; set.Contains(addr) != want {
				t.Fatalf("%v contains %v: want %v", prefixes, addr, want)
			}
		}
		for _, p := range []netip.Prefix{{}, randomPrefix(), randomPrefix()} {
			if want := slices.ContainsFunc(prefixes, p.Overlaps); set.Overlaps(p) != want {
				t.Fatalf("%v overlaps %v: want %v", prefixes, p, want)
			}
		}
	}
	if outcomes[true] < 1000 || outcomes[false] < 1000 {
		t.Errorf("the cases are one-sided: %v", outcomes)
	}
}
