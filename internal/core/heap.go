package core

import "container/heap"

// ranked is an element of a ranking. It remembers its place, from 1, so that
// it can be moved or removed without a search. Zero means that it is in none.
type ranked[T any] interface {
	before(T) bool
	place() *int
}

// ranking is a min-heap.
type ranking[T ranked[T]] []T

// put adds an element, or moves it after its rank has changed.
func (r *ranking[T]) put(element T) {
	if place := *element.place(); place > 0 {
		heap.Fix(r, place-1)
	} else {
		heap.Push(r, element)
	}
}

func (r *ranking[T]) remove(element T) {
	if place := *element.place(); place > 0 {
		heap.Remove(r, place-1)
	}
}

func (r *ranking[T]) reorder() { heap.Init(r) }

func (r ranking[T]) Len() int           { return len(r) }
func (r ranking[T]) Less(a, b int) bool { return r[a].before(r[b]) }

func (r ranking[T]) Swap(a, b int) {
	r[a], r[b] = r[b], r[a]
	*r[a].place(), *r[b].place() = a+1, b+1
}

func (r *ranking[T]) Push(element any) {
	*r = append(*r, element.(T))
	*element.(T).place() = len(*r)
}

func (r *ranking[T]) Pop() any {
	last := len(*r) - 1
	element := (*r)[last]
	clear((*r)[last:])
	*r, *element.place() = (*r)[:last], 0
	return element
}
