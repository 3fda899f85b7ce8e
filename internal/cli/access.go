package cli

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/mesos-scheduler/scheduler"
)

// accessFlags are what it takes to reach a master.
type accessFlags struct {
	Master          string `env:"SCHEDULER_MASTER" placeholder:"ADDR" help:"host:port, a comma-separated list, a URL, or zk://. Without it, tasks run on this machine."`
	Principal       string `env:"SCHEDULER_PRINCIPAL" placeholder:"NAME" help:"The framework's principal, and the user name for the master."`
	SecretFile      string `env:"SCHEDULER_SECRET_FILE" placeholder:"FILE" help:"A file with the principal's password."`
	MasterTokenFile string `env:"SCHEDULER_MASTER_TOKEN_FILE" placeholder:"FILE" help:"A file with a bearer token for the master's proxy. It may be renewed at any time."`
	CAFile          string `name:"ca-file" env:"SCHEDULER_CA_FILE" placeholder:"FILE" help:"Use https, and trust the certificate authority in this PEM file."`
	LegacyCiphers   bool   `env:"SCHEDULER_LEGACY_CIPHERS" help:"Use https, and allow the old ciphers that masters and agents offer by default."`
	ClientCert      string `env:"SCHEDULER_CLIENT_CERT" placeholder:"FILE" help:"Use https, and show masters and agents the certificate in this PEM file."`
	ClientKey       string `env:"SCHEDULER_CLIENT_KEY" placeholder:"FILE" help:"That certificate's private key, if it is not in the same file."`
}

// agentFlags are what it takes to read sandboxes.
type agentFlags struct {
	AgentPrincipal  string `env:"SCHEDULER_AGENT_PRINCIPAL" placeholder:"NAME" help:"The user name for reading logs and outputs from agents."`
	AgentSecretFile string `env:"SCHEDULER_AGENT_SECRET_FILE" placeholder:"FILE" help:"A file with that user's password."`
	AgentTokenFile  string `env:"SCHEDULER_AGENT_TOKEN_FILE" placeholder:"FILE" help:"A file with a bearer token for agents."`
	AgentTLS        bool   `name:"agent-tls" env:"SCHEDULER_AGENT_TLS" help:"Use https with agents."`
	AgentCAFile     string `name:"agent-ca-file" env:"SCHEDULER_AGENT_CA_FILE" placeholder:"FILE" help:"Use https with agents, and trust this certificate authority."`
	AgentURL        string `name:"agent-url" env:"SCHEDULER_AGENT_URL" placeholder:"URL" help:"Reach agents through a proxy, as in https://dcos.example/agent/{id}."`
}

func (f *accessFlags) readMasterAccess(config *scheduler.Config) (err error) {
	if config.MasterAccess, err = readAccess("", f.Principal, f.SecretFile); err != nil {
		return err
	}
	if config.MasterToken, err = followToken("--master-token-file", f.MasterTokenFile); err != nil {
		return err
	}
	if f.CAFile != "" || f.LegacyCiphers || f.ClientCert != "" || f.ClientKey != "" {
		config.MasterAccess.TLS, err = f.tlsConfig()
	}
	return err
}

// readAgentAccess follows readMasterAccess.
func (f *agentFlags) readAgentAccess(config *scheduler.Config) (err error) {
	config.AgentURL = strings.TrimSpace(f.AgentURL)
	if config.AgentAccess, err = readAccess("agent-", f.AgentPrincipal, f.AgentSecretFile); err != nil {
		return err
	}
	if config.AgentToken, err = followToken("--agent-token-file", f.AgentTokenFile); err != nil {
		return err
	}
	// The ciphers and our certificate are those for the master.
	shared := cmp.Or(config.MasterAccess.TLS, &tls.Config{}).Clone()
	switch {
	case f.AgentCAFile != "":
		shared.RootCAs, err = readAuthorities("--agent-ca-file", f.AgentCAFile)
	case config.AgentURL != "": // its scheme decides on TLS, and it is most often the master's own proxy
	case f.AgentTLS:
		shared.RootCAs = nil
	default:
		return nil
	}
	config.AgentAccess.TLS = shared
	return err
}

// again returns the flags that a later command must repeat, since no state holds them.
func (f *accessFlags) again() (line string) {
	for _, flag := range []struct{ name, file string }{
		{"--secret-file", f.SecretFile}, {"--master-token-file", f.MasterTokenFile},
		{"--ca-file", f.CAFile}, {"--client-cert", f.ClientCert}, {"--client-key", f.ClientKey},
	} {
		if flag.file != "" {
			line += " " + flag.name + " " + shellWord(flag.file)
		}
	}
	if f.LegacyCiphers {
		line += " --legacy-ciphers"
	}
	return line
}

func readAccess(flagPrefix, principal, secretFile string) (access scheduler.Access, err error) {
	access.Principal = principal
	if secretFile == "" {
		return access, nil
	}
	if principal == "" {
		return access, usagef("--%ssecret-file needs --%[1]sprincipal", flagPrefix)
	}
	access.Secret, err = readSecret("--"+flagPrefix+"secret-file", secretFile)
	return access, err
}

// followToken returns what gives the token that a file holds at the moment, or
// nil for no file. While the file is being rewritten, it gives the last good one.
func followToken(flag, path string) (current func() string, err error) {
	if path == "" {
		return nil, nil
	}
	token, err := readToken(flag, path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return func() string { return token }, nil //nolint:nilerr // the token has been read
	}
	var last atomic.Pointer[string]
	last.Store(&token)
	return func() string {
		if token, err := readToken(flag, path); err == nil {
			last.Store(&token)
		}
		return *last.Load()
	}, nil
}

// readToken also takes a token as it is copied from a request.
func readToken(flag, path string) (string, error) {
	line, err := readSecret(flag, path)
	if err != nil {
		return "", err
	}
	words := strings.Fields(line)
	for _, label := range []string{"Authorization:", "Bearer"} {
		if len(words) > 0 && strings.EqualFold(words[0], label) {
			words = words[1:]
		}
	}
	if len(words) != 1 || strings.ContainsFunc(words[0], func(r rune) bool { return r < '!' || r > '~' || r == '"' }) {
		return "", usagef("%s: %s must hold the token alone: one word of ASCII, with no quotes", flag, path)
	}
	return words[0], nil
}

func (f *accessFlags) tlsConfig() (config *tls.Config, err error) {
	config = new(tls.Config)
	if f.LegacyCiphers {
		config.CipherSuites = scheduler.LegacyCipherSuites()
	}
	if f.CAFile != "" {
		if config.RootCAs, err = readAuthorities("--ca-file", f.CAFile); err != nil {
			return nil, err
		}
	}
	if f.ClientCert != "" || f.ClientKey != "" {
		certificate, err := f.clientCertificate()
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func (f *accessFlags) clientCertificate() (none tls.Certificate, err error) {
	if f.ClientCert == "" {
		return none, usagef("--client-key needs --client-cert")
	}
	chain, err := readPEM("--client-cert", f.ClientCert)
	if err != nil {
		return none, err
	}
	key := chain
	if f.ClientKey != "" {
		if key, err = readPEM("--client-key", f.ClientKey); err != nil {
			return none, err
		}
	} else if !bytes.Contains(key, []byte("PRIVATE KEY-----")) {
		return none, usagef("--client-cert: %s holds no private key in PEM form; give it with --client-key", f.ClientCert)
	}
	if bytes.Contains(key, []byte("BEGIN ENCRYPTED")) || bytes.Contains(key, []byte("4,ENCRYPTED")) {
		return none, usagef("the key of --client-cert has a passphrase; write a copy without one with: openssl pkey -in KEY -out COPY")
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return none, usagef("--client-cert and --client-key: %w", err)
	}
	return certificate, nil
}

func readAuthorities(flag, path string) (*x509.CertPool, error) {
	pem, err := readPEM(flag, path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, usagef("%s: %s holds no certificate in PEM form", flag, path)
	}
	return roots, nil
}

// readPEM drops a byte-order mark, which would hide the file's first block.
func readPEM(flag, path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return nil, usagef("%s: %w", flag, err)
	}
	return content, nil
}
