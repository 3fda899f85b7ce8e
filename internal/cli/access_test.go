package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/testenv"
)

func saved(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	mustNotFail(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestATokenFileIsFollowed(t *testing.T) {
	path := saved(t, "\ufeffone\r\n")
	current, err := followToken("--flag", path)
	mustNotFail(t, err)
	for _, step := range []struct{ content, want string }{
		{"", "one"}, {"bearer two\n", "two"}, {`{"token": "x"}`, "two"}, {"Authorization: token=three", "token=three"},
	} {
		mustNotFail(t, os.WriteFile(path, []byte(step.content), 0o600))
		if got := current(); got != step.want {
			t.Errorf("after %q it is %q, want %q", step.content, got, step.want)
		}
	}
}

func TestClientCertificateFiles(t *testing.T) {
	c := testenv.NewCertificate("scheduler")
	certificate, key := string(c.PEM), string(c.KeyPEM)
	for want, flags := range map[string]accessFlags{
		"<nil>":                     {ClientCert: saved(t, "\ufeff"+strings.ReplaceAll(key+certificate, "\n", "\r\n"))},
		"give it with --client-key": {ClientCert: saved(t, certificate)},
		"needs --client-cert":       {ClientKey: saved(t, key)},
		"switched":                  {ClientCert: saved(t, key), ClientKey: saved(t, certificate)},
		"passphrase":                {ClientCert: saved(t, certificate), ClientKey: saved(t, strings.ReplaceAll(key, "RSA", "ENCRYPTED"))},
	} {
		if _, err := flags.clientCertificate(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAgentsShareTheCiphersAndTheCertificateButNotTheAuthority(t *testing.T) {
	c := testenv.NewCertificate("scheduler")
	both := saved(t, string(c.PEM)+string(c.KeyPEM))
	flags := clusterFlags{accessFlags: accessFlags{CAFile: both, ClientCert: both, LegacyCiphers: true}}
	config, err := flags.config()
	mustNotFail(t, err)
	if config.AgentAccess.TLS != nil {
		t.Error("agents use TLS without being asked to")
	}
	flags.AgentTLS = true
	config, err = flags.config()
	mustNotFail(t, err)
	if agents := config.AgentAccess.TLS; len(agents.Certificates) != 1 || agents.CipherSuites == nil || agents.RootCAs != nil || config.MasterAccess.TLS.RootCAs == nil {
		t.Errorf("agents have %+v", agents)
	}
}
