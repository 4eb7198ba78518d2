package blob

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// defaultRegion is the one that S3 means when it names none.
const defaultRegion = "us-east-1"

// setEndpoint points a client at the endpoint, or at Amazon if that is nil.
func (s *settings) setEndpoint(options *s3.Options, endpoint *url.URL) {
	if endpoint == nil {
		options.EndpointOptions.UseFIPSEndpoint = cmp.Or(s.env.UseFIPSEndpoint, s.profile.UseFIPSEndpoint)
		options.EndpointOptions.UseDualStackEndpoint = cmp.Or(s.env.UseDualStackEndpoint, s.profile.UseDualStackEndpoint)
		return
	}
	options.BaseEndpoint = aws.String(endpoint.Scheme + "://" + endpoint.Host)
	// An in-house store seldom has a host name for each bucket, and Alibaba's takes nothing else.
	host := endpoint.Hostname()
	options.UsePathStyle = !isAmazon(host) && !strings.HasSuffix(host, ".aliyuncs.com")
}

func isAmazon(host string) bool {
	return strings.HasSuffix(host, ".amazonaws.com") || strings.HasSuffix(host, ".amazonaws.com.cn")
}

// regionInName returns the region of a host such as s3.eu-west-1.amazonaws.com, or "".
func regionInName(endpoint *url.URL) string {
	if endpoint == nil || !isAmazon(endpoint.Hostname()) {
		return ""
	}
	match := regexp.MustCompile(`[.-]([a-z]{2}(-gov)?-[a-z]+-\d+)\.`).FindStringSubmatch(endpoint.Hostname())
	if match == nil {
		return ""
	}
	return match[1]
}

// findRegion is for a run that has none set. An identity that may only put objects is refused an
// answer, but Amazon names the region even then.
func (b *bucket) findRegion(ctx context.Context, options s3.Options, endpoint *url.URL) (string, error) {
	if region := regionInName(endpoint); region != "" {
		return region, nil
	}
	options.Region = defaultRegion
	location, err := s3.New(options).GetBucketLocation(ctx, &s3.GetBucketLocationInput{Bucket: &b.name})
	if err == nil && location.LocationConstraint == types.BucketLocationConstraintEu {
		return "eu-west-1", nil
	}
	if err == nil {
		return cmp.Or(string(location.LocationConstraint), defaultRegion), nil
	}
	answer := answerTo(err)
	if answer == nil || isPassingFailure(answer.StatusCode) {
		return "", b.explain(ctx, err)
	}
	return cmp.Or(answer.Header.Get("X-Amz-Bucket-Region"), defaultRegion), nil
}

func isPassingFailure(status int) bool {
	isServerError := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	return isServerError || status == http.StatusTooManyRequests
}
