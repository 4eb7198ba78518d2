package encode

import (
	"github.com/tidwall/gjson"

	"hypkit/lib/privacy/redact"
)

// isPayload reports whether the field holds what a tool was given or gave back.
func isPayload(name string) bool {
	return name == "content_text" || name == "tool_args" || name == "raw_frame"
}

// appendSpread appends an object's members as further fields of the line.
func (e *Encoder) appendSpread(dst, object []byte, sensitive bool) []byte {
	if len(object) <= len("{}") {
		return dst
	}
	if e.Irregular = true; sensitive {
		object = e.withoutPayload(object)
	}
	object = e.masked(e.masker.Fields(object))
	if len(e.sources) > 1 {
		dst = append(dst, ',')
	}
	return append(dst, object[1:len(object)-1]...)
}

func (e *Encoder) withoutPayload(object []byte) []byte {
	var out []byte
	separator := byte('{')
	gjson.ParseBytes(object).ForEach(func(key, value gjson.Result) bool {
		out, separator = append(append(append(out, separator), key.Raw...), ':'), ','
		if isPayload(key.Str) && value.Type != gjson.Null {
			out = e.appendMask(out, redact.SensitiveFile)
		} else {
			out = append(out, value.Raw...)
		}
		return true
	})
	return append(out, '}')
}
