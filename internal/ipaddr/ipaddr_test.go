package ipaddr

import (
	"net/netip"
	"testing"
)

func TestPublic(t *testing.T) {
	for text, want := range map[string]bool{
		"66.249.66.1": true, "192.0.2.1": true, "198.51.100.1": true, "203.0.113.1": true, "2001:db8::1": true, "100.128.0.1": true,
		"127.0.0.1": false, "10.0.0.1": false, "172.17.0.1": false, "169.254.1.1": false, "100.64.0.1": false, "198.19.0.1": false,
		"240.0.0.1": false, "0.0.0.0": false, "::1": false, "fd00::1": false, "fe80::1": false, "64:ff9b::c000:201": false, "none": false,
	} {
		if addr, _ := netip.ParseAddr(text); Public(addr) != want {
			t.Errorf("Public(%s) is not %v", text, want)
		}
	}
}

func TestResembles(t *testing.T) {
	for text, want := range map[string]bool{
		"192.0.2.0/33": true, "192.0.2": true, "192.0.2.*": true, "192.0.2.1-192.0.2.9": true, "2001:db8:::1": true,
		"": false, "ips.txt": false, "2026.txt": false, "../ips": false, "./1.2": false, "https://192.0.2.1/list": false, `C:\ips.txt`: false,
	} {
		if Resembles(text) != want {
			t.Errorf("Resembles(%q) is not %v", text, want)
		}
	}
}
