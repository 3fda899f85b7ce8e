// Package ranking is a min-heap whose elements can be moved or removed without a search.
package ranking

import "container/heap"

// Element is something that a [Heap] orders.
type Element[T any] interface {
	// Before reports whether it ranks ahead of another.
	Before(T) bool
	// Place is where the heap notes the element's position, from 1. Zero means that it is in no heap.
	Place() *int
}

// Heap has its first element at index 0. The zero Heap is empty.
type Heap[T Element[T]] []T

// Put adds an element, or moves it after its rank has changed.
func (h *Heap[T]) Put(element T) {
	if place := *element.Place(); place > 0 {
		heap.Fix((*adapter[T])(h), place-1)
	} else {
		heap.Push((*adapter[T])(h), element)
	}
}

// Remove takes an element out, if it is in.
func (h *Heap[T]) Remove(element T) {
	if place := *element.Place(); place > 0 {
		heap.Remove((*adapter[T])(h), place-1)
	}
}

// Reorder restores the order after many ranks have changed.
func (h *Heap[T]) Reorder() { heap.Init((*adapter[T])(h)) }

// adapter has the methods that container/heap calls.
type adapter[T Element[T]] []T

func (h adapter[T]) Len() int           { return len(h) }
func (h adapter[T]) Less(a, b int) bool { return h[a].Before(h[b]) }

func (h adapter[T]) Swap(a, b int) {
	h[a], h[b] = h[b], h[a]
	*h[a].Place(), *h[b].Place() = a+1, b+1
}

func (h *adapter[T]) Push(element any) {
	*h = append(*h, element.(T))
	*element.(T).Place() = len(*h)
}

func (h *adapter[T]) Pop() any {
	last := len(*h) - 1
	element := (*h)[last]
	clear((*h)[last:])
	*h, *element.Place() = (*h)[:last], 0
	return element
}
