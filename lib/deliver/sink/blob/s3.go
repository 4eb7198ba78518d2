package blob

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"hypkit/lib/base/fault"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/privacy/seam"
)

// bucket is a prefix of an S3 bucket.
type bucket struct {
	name   string
	prefix string
	http   *http.Client

	mutex  sync.Mutex
	client *s3.Client // made by the first put, so that a tick with nothing to send reads no AWS settings
}

func newBucket(location *url.URL, transport *sink.Transport) *bucket {
	followNone := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &bucket{
		name:   location.Host,
		prefix: strings.TrimPrefix(location.Path, "/"),
		http:   &http.Client{Transport: transport, CheckRedirect: followNone},
	}
}

func (b *bucket) put(ctx context.Context, name string, data []byte, batch *seam.Batch) error {
	client, err := b.connected(ctx)
	if err != nil {
		return err
	}
	// Content-MD5 is the integrity check that every S3 server has. It is signed, so the body need not be.
	digest := md5.Sum(data)
	input := &s3.PutObjectInput{
		Bucket:     &b.name,
		Key:        aws.String(path.Join(b.prefix, name)),
		Body:       bytes.NewReader(data),
		ContentMD5: aws.String(base64.StdEncoding.EncodeToString(digest[:])),
	}
	unsignedBody := s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
	stored, err := client.PutObject(sink.Carrying(ctx, batch), input, unsignedBody)
	if err != nil {
		return b.explain(ctx, err)
	}
	if aws.ToString(stored.ETag) == "" { // as a login page or the wrong server would answer
		return errors.New("the S3 endpoint answered with no ETag, so nothing is known to be stored")
	}
	return nil
}

// connected returns a client whose credentials are current.
func (b *bucket) connected(ctx context.Context) (*s3.Client, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.client != nil {
		return b.client, refresh(ctx, b.client.Options().Credentials)
	}
	var err error
	b.client, err = b.connect(ctx)
	return b.client, err
}

// refresh gets credentials ahead of a request, so that a failure is not taken for one of S3's. It also
// keeps a refresh apart from the batch, whose rows it doesn't carry.
func refresh(ctx context.Context, identity aws.CredentialsProvider) error {
	_, err := identity.Retrieve(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return retrievalError(err)
	}
	return nil
}

func (b *bucket) connect(ctx context.Context) (*s3.Client, error) {
	settings, err := loadSettings(ctx)
	if err != nil {
		return nil, err
	}
	endpoint, err := settings.endpoint(ctx)
	if err != nil {
		return nil, err
	}
	identity, err := settings.identity(ctx, b.http)
	if err != nil {
		return nil, err
	}
	if err := refresh(ctx, identity); err != nil {
		return nil, err
	}
	options := s3.Options{
		Region:                       settings.region(),
		Credentials:                  identity,
		HTTPClient:                   b.http,
		Retryer:                      aws.NopRetryer{}, // the caller retries, after it checks the policy
		RequestChecksumCalculation:   aws.RequestChecksumCalculationWhenRequired,
		ContinueHeaderThresholdBytes: -1,
		APIOptions:                   []func(*middleware.Stack) error{withoutAcceptEncoding},
	}
	settings.setEndpoint(&options, endpoint)
	if options.Region == "" {
		options.Region, err = b.findRegion(ctx, options, endpoint)
		if err != nil {
			return nil, err
		}
	}
	return s3.New(options), nil
}

// withoutAcceptEncoding keeps the SDK from setting that header, and so from signing it. Google Cloud
// Storage rewrites it on the way in, and then finds the signature wrong.
func withoutAcceptEncoding(stack *middleware.Stack) error {
	_, err := stack.Finalize.Remove("DisableAcceptEncodingGzip")
	return err
}

// answerTo returns the response that an error is about, or nil if there was none.
func answerTo(err error) *http.Response {
	failure, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || failure.Response == nil || failure.Response.Response == nil || failure.Response.StatusCode == 0 {
		return nil
	}
	return failure.Response.Response
}

// explain says what an error from the SDK means for the next attempt, and for the user.
func (b *bucket) explain(ctx context.Context, err error) error {
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return sink.Classify(ctx, unsent.Err)
	}
	answer := answerTo(err)
	if answer == nil || ctx.Err() != nil {
		return sink.Classify(ctx, err)
	}
	code := ""
	if named, ok := errors.AsType[smithy.APIError](err); ok {
		code = named.ErrorCode()
	}
	status := answer.StatusCode
	refusal := fmt.Errorf("S3 answered %d %.40s for bucket %s", status, code, b.name)
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return &sink.Failure{Kind: sink.Throttled, Err: refusal}
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout, code == "RequestTimeout":
		return &sink.Failure{Kind: sink.ConnectionLost, Err: refusal}
	case status/100 == 3, code == "AuthorizationHeaderMalformed":
		return fault.WithHint(refusal, "Check that AWS_REGION is the bucket's region.")
	case status == http.StatusForbidden:
		return fault.WithHint(refusal,
			"Check that the AWS keys or profile of this run are current, and may put objects there.")
	case status == http.StatusNotFound:
		return fault.WithHint(refusal, "Create the bucket, or check its name and AWS_ENDPOINT_URL.")
	}
	return refusal
}
