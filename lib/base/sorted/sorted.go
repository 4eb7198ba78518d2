// Package sorted treats sorted lists as sets, which keeps files and output in a fixed order.
package sorted

import (
	"cmp"
	"maps"
	"slices"
)

// Union returns the distinct items of all the lists, in order. It is nil if there are none.
func Union[T cmp.Ordered](lists ...[]T) []T {
	all := slices.Concat(lists...)
	if len(all) == 0 {
		return nil
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Without returns the distinct items of all that are not among some, in order.
func Without[T cmp.Ordered](all, some []T) []T {
	some = Union(some)
	return Union(slices.DeleteFunc(slices.Clone(all), func(item T) bool { return Has(some, item) }))
}

// Has reports whether a sorted list holds the item.
func Has[T cmp.Ordered](list []T, item T) bool {
	_, found := slices.BinarySearch(list, item)
	return found
}

// Keys returns a map's keys in order.
func Keys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
