package blob

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const config = `[default]
region = eu-west-1
[profile lake]
region = eu-west-2
endpoint_url = http://127.0.0.1:1
[profile assumed]
role_arn = arn:aws:iam::1:role/r
`

// settingsWith sets only the given AWS variables. These tests make no request.
func settingsWith(t *testing.T, variables string) awsSettings {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(os.Getenv("HOME"), "config"))
	if err := os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv("AWS_"+name, value)
	}
	return loadAWSSettings()
}

func TestVariablesComeBeforeTheProfile(t *testing.T) {
	for variables, want := range map[string]string{
		"":             "https://s3.amazonaws.com eu-west-1",
		"PROFILE=lake": "http://127.0.0.1:1 eu-west-2",
		"PROFILE=lake DEFAULT_REGION=a ENDPOINT_URL=http://127.0.0.1:2":                                "http://127.0.0.1:2 a",
		"DEFAULT_REGION=a REGION=b ENDPOINT_URL=http://127.0.0.1:2 ENDPOINT_URL_S3=http://127.0.0.1:3": "http://127.0.0.1:3 b",
		"ENDPOINT_URL=127.0.0.1:2": "<nil> eu-west-1", "ENDPOINT_URL=http://127.0.0.1/path": "<nil> eu-west-1", "ENDPOINT_URL=http://u:p@127.0.0.1": "<nil> eu-west-1",
	} {
		settings := settingsWith(t, variables)
		if endpoint, _ := settings.endpoint(); fmt.Sprintf("%v %s", endpoint, settings.region()) != want {
			t.Errorf("%s: got %v %s", variables, endpoint, settings.region())
		}
	}
}

func TestAChosenIdentityIsNeverPassedOver(t *testing.T) {
	for variables, want := range map[string]string{
		"":                             "FileAWSCredentials",
		"ACCESS_KEY_ID=k PROFILE=lake": "EnvAWS",
		"SECRET_ACCESS_KEY=s":          "EnvAWS",
		"PROFILE=assumed":              "",
		"CONTAINER_CREDENTIALS_FULL_URI=http://127.0.0.1:1":              "FileAWSCredentials IAM",
		"CONTAINER_CREDENTIALS_FULL_URI=http://127.0.0.1:1 PROFILE=typo": "FileAWSCredentials",
	} {
		providers, err := settingsWith(t, variables).providers()
		var got []string
		for _, provider := range providers {
			got = append(got, strings.TrimPrefix(fmt.Sprintf("%T", provider), "*credentials."))
		}
		if strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %v, %v", variables, got, err)
		}
	}
}

func TestHalfAKeyPairSignsNothing(t *testing.T) {
	if _, err := settingsWith(t, "ACCESS_KEY_ID=k").credentials(); err == nil {
		t.Error("an access key with no secret was accepted")
	}
}
