package gateway

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const anyOrigin = "*"

// ParseOrigin returns one of [Config.Origins], spelled as a browser sends it.
func ParseOrigin(text string) (string, error) {
	if text == anyOrigin {
		return text, nil
	}
	text = strings.TrimSuffix(strings.ToLower(text), "/")
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || text != u.Scheme+"://"+u.Host || strings.Contains(text, "*") {
		return "", errors.New("give a scheme and a host with no path, such as https://chat.example.com, or * for all")
	}
	return strings.TrimSuffix(text, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]), nil
}

// withCORS lets the pages of some origins use the gateway. A preflight needs no key, since browsers send none with it.
func (g *Gateway) withCORS(next http.Handler) http.Handler {
	origins := g.config.Origins
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, header := r.Header.Get("Origin"), w.Header()
		allowed := origin != "" && (slices.Contains(origins, origin) || slices.Contains(origins, anyOrigin))
		if len(origins) > 0 {
			header.Add("Vary", "Origin")
		}
		if allowed {
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Expose-Headers", "*")
		}
		switch {
		case r.Method != http.MethodOptions || origin == "" || r.Header.Get("Access-Control-Request-Method") == "":
			next.ServeHTTP(w, r)
		case allowed:
			header.Set("Access-Control-Allow-Methods", "GET, POST")
			header["Access-Control-Allow-Headers"] = r.Header.Values("Access-Control-Request-Headers") // * would leave out Authorization
			header.Set("Access-Control-Max-Age", "600")
			w.WriteHeader(http.StatusNoContent)
		default:
			g.refuse(w, "", "", foreignOrigin.errorf("pages from %.200q may not use the gateway; --gateway-origin allows an origin", origin))
		}
	})
}

// dropCORS keeps an instance from deciding who may read its answer: llama.cpp allows every origin.
func dropCORS(header http.Header) {
	maps.DeleteFunc(header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Access-Control-") })
}
