package gateway

import "sync"

const (
	chunkSize = 32 << 10
	// largestReused keeps the pools from holding much when a burst is over.
	largestReused = 4 << 20
)

// chunkPool reuses the buffers through which answers are copied.
type chunkPool struct{ pool sync.Pool }

func (p *chunkPool) Get() []byte {
	if chunk, ok := p.pool.Get().(*[chunkSize]byte); ok {
		return chunk[:]
	}
	return make([]byte, chunkSize)
}

func (p *chunkPool) Put(chunk []byte) { p.pool.Put((*[chunkSize]byte)(chunk)) }

// bodyPool reuses the buffers of bodies, by their size in whole chunks. A new one takes longer to clear and collect than to fill.
type bodyPool [largestReused/chunkSize + 1]sync.Pool

// get returns an empty buffer with room for so many bytes.
func (p *bodyPool) get(size int) []byte {
	if size < chunkSize || size > largestReused {
		return make([]byte, 0, size)
	}
	chunks := (size + chunkSize - 1) / chunkSize
	if buffer, ok := p[chunks].Get().(*[]byte); ok {
		return (*buffer)[:0]
	}
	return make([]byte, 0, chunks*chunkSize)
}

// put takes a buffer that nothing reads any more.
func (p *bodyPool) put(buffer []byte) {
	if cap(buffer) >= chunkSize && cap(buffer) <= largestReused {
		p[cap(buffer)/chunkSize].Put(&buffer)
	}
}
