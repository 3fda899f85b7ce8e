package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGatewayFlags(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(keyFile, []byte("\ufeffsecret\r\n\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		flags             gatewayFlags
		body, buffered    int
		key, errorMention string
	}{
		{flags: gatewayFlags{GatewayMaxBody: "1 kb", GatewayKeyFile: keyFile}, body: 1 << 10, buffered: 256 << 20, key: "secret"},
		{flags: gatewayFlags{GatewayMaxBody: "128"}, body: 128 << 20, buffered: 512 << 20},
		{flags: gatewayFlags{GatewayMaxBody: "1MiB", GatewayMaxBuffered: "2m"}, body: 1 << 20, buffered: 2 << 20},
		{flags: gatewayFlags{GatewayMaxBody: "1048576"}, errorMention: "without a unit is MiB"},
		{flags: gatewayFlags{GatewayPath: []string{"/v1/load_lora_adapter"}}, errorMention: `--gateway-path "/v1/load_lora_adapter": a model server is administered`},
		{flags: gatewayFlags{GatewayOrigin: []string{"example.com"}}, errorMention: `--gateway-origin "example.com": give a scheme`},
		{flags: gatewayFlags{GatewayTLSCert: keyFile}, errorMention: "--gateway-tls-cert and --gateway-tls-key go together"},
		{flags: gatewayFlags{GatewayTLSCert: keyFile, GatewayTLSKey: keyFile}, errorMention: "--gateway-tls-cert and --gateway-tls-key: tls:"},
		{flags: gatewayFlags{GatewayMaxWaiting: -1}, errorMention: "--gateway-max-waiting"},
		{flags: gatewayFlags{GatewayMaxBody: "0"}, errorMention: "--gateway-max-body must be from 1B"},
		{flags: gatewayFlags{GatewayMaxBody: "big"}, errorMention: "--gateway-max-body"},
		{flags: gatewayFlags{GatewayMaxBody: "64MiB", GatewayMaxBuffered: "100MiB"}, errorMention: "at least twice"},
		{flags: gatewayFlags{GatewayMaxBody: "64MiB", GatewayKeyFile: keyFile + ".missing"}, errorMention: "--gateway-key-file"},
	} {
		config, err := test.flags.gatewayConfig()
		if test.errorMention != "" {
			if err == nil || !strings.Contains(err.Error(), test.errorMention) {
				t.Errorf("%+v: got the error %v, want one with %q", test.flags, err, test.errorMention)
			}
		} else if err != nil || config.MaxBody != test.body || config.MaxBuffered != test.buffered || config.Key != test.key {
			t.Errorf("%+v: got %+v, %v", test.flags, config, err)
		}
	}
}
