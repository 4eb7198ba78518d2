package redact_test

import (
	"fmt"

	"hypkit/lib/privacy/redact"
)

func Example() {
	redactor, _ := redact.New(nil)
	out, hits, _ := redactor.Masker().Text([]byte("mysql -pHunter2 shop; export API_KEY=abc123"))
	fmt.Println(string(out))
	for _, rule := range hits {
		fmt.Println(rule)
	}
	// Output:
	// mysql -p[REDACTED] shop; export API_KEY=[REDACTED]
	// command_password
	// credential_assignment
}
