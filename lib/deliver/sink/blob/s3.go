package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"

	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

type bucket struct {
	name, prefix string
	client       func() (*minio.Client, error)
}

func newBucket(location *url.URL, transport *sink.Transport) *bucket {
	return &bucket{location.Host, strings.TrimPrefix(location.Path, "/"), sync.OnceValues(func() (*minio.Client, error) { return connect(transport) })}
}

func connect(transport *sink.Transport) (*minio.Client, error) {
	settings := loadAWSSettings()
	endpoint, err := settings.endpoint()
	if err != nil {
		return nil, err
	}
	credentials, err := settings.credentials()
	if err != nil {
		return nil, err
	}
	return minio.New(endpoint.Host, &minio.Options{
		Creds: credentials, Secure: endpoint.Scheme == "https", Transport: transport, Region: settings.region(),
		MaxRetries: 1, // one attempt: ship does the retrying
	})
}

func (b *bucket) put(ctx context.Context, name string, data []byte, batch *seam.Batch) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	// Content-MD5 is the integrity check that every S3 server has.
	options := minio.PutObjectOptions{DisableMultipart: true, DisableContentSha256: true, SendContentMd5: true}
	stored, err := client.PutObject(sink.Carrying(ctx, batch), b.name, path.Join(b.prefix, name), bytes.NewReader(data), int64(len(data)), options)
	if err == nil && stored.ETag == "" { // as a login page or the wrong server would answer
		return errors.New("the S3 endpoint answered 200 with no ETag, so nothing is known to be stored")
	} else if err == nil {
		return nil
	}
	answer := minio.ToErrorResponse(err)
	refusal := fmt.Errorf("S3 answered %d %.40s for bucket %s", answer.StatusCode, answer.Code, b.name)
	switch status := answer.StatusCode; {
	case status == 0:
		return sink.Classify(ctx, err)
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return &sink.Failure{Blame: sink.Throttled, Err: refusal}
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout, answer.Code == "RequestTimeout":
		return &sink.Failure{Blame: sink.Dropped, Err: refusal}
	case status/100 == 3, answer.Code == "AuthorizationHeaderMalformed":
		return fmt.Errorf("%w\nCheck that AWS_REGION is the bucket's region.", refusal)
	case status == http.StatusForbidden:
		return fmt.Errorf("%w\nCheck that the AWS keys or profile of this run are current, and may put objects there.", refusal)
	case status == http.StatusNotFound:
		return fmt.Errorf("%w\nCreate the bucket, or check its name and AWS_ENDPOINT_URL.", refusal)
	}
	return refusal
}
