package blob

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"hypkit/lib/seam"
	"hypkit/lib/sink"
)

type bucket struct {
	name, prefix string
	client       func() (*minio.Client, error)
}

func newBucket(location *url.URL, transport *sink.Transport) *bucket {
	return &bucket{location.Host, strings.TrimPrefix(location.Path, "/"), sync.OnceValues(func() (*minio.Client, error) { return connect(transport) })}
}

// connect takes its settings from the AWS variables, and then from the profile. Nothing is stored.
func connect(transport *sink.Transport) (*minio.Client, error) {
	profile := awsProfile()
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profile["endpoint_url"], "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the S3 endpoint must be https://host or http://host, with a port if need be")
	}
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	if !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{Client: &http.Client{Timeout: 5 * time.Second}})
	}
	chain := credentials.NewChainCredentials(providers)
	if value, err := chain.GetWithContext(nil); err != nil || value.AccessKeyID == "" {
		return nil, errors.New("no S3 credentials were found\nSet AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.")
	}
	return minio.New(endpoint.Host, &minio.Options{
		Creds: chain, Secure: endpoint.Scheme == "https", Transport: transport,
		Region:     cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile["region"]),
		MaxRetries: 1, // one attempt: ship does the retrying
	})
}

// awsProfile returns the profile's settings from the AWS config file, if there is one.
func awsProfile() map[string]string {
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(os.Getenv("HOME"), ".aws", "config")))
	if err != nil {
		return nil
	}
	if name := os.Getenv("AWS_PROFILE"); name != "" && name != "default" {
		return file.Section("profile " + name).KeysHash()
	}
	return file.Section("default").KeysHash()
}

func (b *bucket) put(ctx context.Context, name string, data []byte, batch *seam.Batch) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	// Content-MD5 is the integrity check that every S3 server has.
	options := minio.PutObjectOptions{DisableMultipart: true, DisableContentSha256: true, SendContentMd5: true}
	if _, err = client.PutObject(sink.Carrying(ctx, batch), b.name, path.Join(b.prefix, name), bytes.NewReader(data), int64(len(data)), options); err == nil {
		return nil
	}
	answer := minio.ToErrorResponse(err)
	refusal := fmt.Errorf("S3 answered %d %.40s for bucket %s", answer.StatusCode, answer.Code, b.name)
	switch status := answer.StatusCode; {
	case status == 0:
		return sink.Classify(ctx, err)
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return &sink.Failure{Blame: sink.Throttled, Err: refusal}
	case status >= http.StatusInternalServerError:
		return &sink.Failure{Blame: sink.Dropped, Err: refusal}
	}
	return refusal
}
