package enrol

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/statefile"
)

// Identity is a gateway's credential, in HypAware's format. Keys that hypkit doesn't know are kept.
type Identity map[string]any

// Validate refuses an identity with no token.
func (i *Identity) Validate() error {
	if i.JWT() == "" {
		return errors.New("it has no jwt")
	}
	return nil
}

func (i Identity) text(key string) string {
	text, _ := i[key].(string)
	return text
}

// JWT returns the bearer token.
func (i Identity) JWT() string { return i.text("jwt") }

// Org returns the token's org claim, or "".
func (i Identity) Org() string { return i.claim("org") }

// Gateway returns the id by which the server knows this credential, or "".
func (i Identity) Gateway() string { return i.claim("sub") }

// claim reads the token without checking it, which only the server can do.
func (i Identity) claim(name string) string {
	parts := strings.Split(i.JWT()+".", ".")
	payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	return gjson.GetBytes(payload, name).String()
}

// IsDue reports whether to refresh the token: within a day of its expiry, or past half its life,
// since a laptop may well be shut for that last day.
func (i Identity) IsDue() bool {
	expires, _ := i["expires_at"].(float64)
	due := expires - (24 * time.Hour).Seconds()
	if issued, err := strconv.ParseFloat(i.claim("iat"), 64); err == nil && issued > 0 {
		due = min(due, (issued+expires)/2)
	}
	return float64(time.Now().Unix()) > due
}

// Renewed returns the identity with a server's answer to bootstrap or refresh. The bootstrap token
// is "" for a refresh.
func (i Identity) Renewed(answer []byte, url, bootstrapToken string) (Identity, error) {
	var given Identity
	err := json.Unmarshal(answer, &given)
	unfitForHeader := func(r rune) bool { return r <= ' ' || r > '~' }
	if err != nil || given.JWT() == "" || strings.ContainsFunc(given.JWT(), unfitForHeader) {
		return nil, errors.New("the server's answer holds no credential")
	}
	renewed := Identity{}
	maps.Copy(renewed, i)
	renewed["jwt"] = given["jwt"]
	renewed["expires_at"] = given["expires_at"]
	renewed["gateway_id"] = given.Gateway()
	if bootstrapToken != "" {
		renewed["central_url"] = url
		renewed["bootstrap_token_fp"] = fingerprint(bootstrapToken)
	}
	return renewed, nil
}

func fingerprint(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// Identity returns the machine's credential, or nil if it has none for this server and token.
func (m *Machine) Identity() (identity Identity, err error) {
	if m.identityPath == "" {
		return nil, nil
	}
	if _, err := statefile.Load(m.identityPath, &identity); err != nil {
		return nil, err
	}
	if issuer := identity.text("central_url"); issuer != "" {
		if url, _ := ServerURL(issuer); url != m.URL {
			return nil, nil
		}
	}
	usedToken := identity.text("bootstrap_token_fp")
	if usedToken != "" && m.BootstrapToken != "" && usedToken != fingerprint(m.BootstrapToken) {
		return nil, nil
	}
	return identity, nil
}

// SaveIdentity stores a renewed credential.
func (m *Machine) SaveIdentity(ctx context.Context, identity Identity) error {
	return m.whileEnrolled(ctx, func() error {
		if m.By == ByHypAware { // a backup would outlive `hyp leave`
			return statefile.WriteJSON(m.identityPath, identity)
		}
		return statefile.Save(m.identityPath, identity)
	})
}
