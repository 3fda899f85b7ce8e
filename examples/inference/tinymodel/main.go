// Command tinymodel writes a GGUF file of random weights, so that llama.cpp can
// be tried without downloading a model. It answers anything with random letters, and never stops by itself.
package main

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
)

// These are GGUF's numbers for the types of values, and llama.cpp's for the kinds of tokens.
const (
	typeUint32, typeInt32, typeFloat32, typeString, typeArray uint32 = 4, 5, 6, 8, 9

	normalToken, unknownToken, controlToken, byteToken int32 = 1, 2, 3, 6
)

const (
	headWidth = 32
	alignment = 32
)

func main() {
	path := flag.String("o", "model.gguf", "the file to write")
	heads := flag.Int("heads", 2, "attention heads, each of which adds 32 to the model's width")
	layers := flag.Int("layers", 1, "layers")
	flag.Parse()
	if *heads < 1 || *heads > 32 || *layers < 1 || *layers > 32 {
		log.Fatal("-heads and -layers must be from 1 to 32")
	}
	if err := os.WriteFile(*path, llama(*heads, *layers), 0o644); err != nil {
		log.Fatal(err)
	}
}

func llama(heads, layers int) []byte {
	width, f := heads*headWidth, &file{random: rand.New(rand.NewPCG(1, 1))}
	f.set("general.architecture", typeString, text("llama"))
	for _, size := range []struct {
		key   string
		value int
	}{{"context_length", 32768}, {"embedding_length", width}, {"feed_forward_length", 2 * width}, {"block_count", layers}, {"attention.head_count", heads}} {
		f.set("llama."+size.key, typeUint32, encode(uint32(size.value)))
	}
	f.set("llama.attention.layer_norm_rms_epsilon", typeFloat32, encode(float32(1e-5)))
	kinds := f.setVocabulary()

	f.addTensor("token_embd.weight", f.noise(width*len(kinds), 1), width, len(kinds))
	f.addTensor("output_norm.weight", f.noise(width, 1), width)
	scale := 1 / math.Sqrt(float64(width))
	output := f.noise(width*len(kinds), 5*scale)
	for token, kind := range kinds {
		if kind != normalToken { // random bytes would not be UTF-8
			clear(output[token*width:][:width])
		}
	}
	f.addTensor("output.weight", output, width, len(kinds))
	for layer := range layers {
		name := func(part string) string { return fmt.Sprintf("blk.%d.%s.weight", layer, part) }
		for _, part := range []string{"attn_norm", "ffn_norm"} {
			f.addTensor(name(part), f.noise(width, 1), width)
		}
		for _, part := range []string{"attn_q", "attn_k", "attn_v", "attn_output"} {
			f.addTensor(name(part), f.noise(width*width, scale), width, width)
		}
		for _, part := range []string{"ffn_gate", "ffn_up"} {
			f.addTensor(name(part), f.noise(2*width*width, scale), width, 2*width)
		}
		f.addTensor(name("ffn_down"), f.noise(2*width*width, scale), 2*width, width)
	}
	return f.bytes()
}

// setVocabulary gives each byte a token, and each letter two more. It returns their kinds.
func (f *file) setVocabulary() (kinds []int32) {
	var tokens []byte
	add := func(token string, kind int32) { tokens, kinds = append(tokens, text(token)...), append(kinds, kind) }
	add("<unk>", unknownToken)
	add("<s>", controlToken)
	add("</s>", controlToken)
	for b := range 256 {
		add(fmt.Sprintf("<0x%02X>", b), byteToken)
	}
	add("▁", normalToken) // a space
	for letter := 'a'; letter <= 'z'; letter++ {
		add(string(letter), normalToken)
		add("▁"+string(letter), normalToken)
	}
	count := uint64(len(kinds))
	f.set("tokenizer.ggml.model", typeString, text("llama"))
	f.set("tokenizer.ggml.tokens", typeArray, encode(typeString, count, tokens))
	f.set("tokenizer.ggml.token_type", typeArray, encode(typeInt32, count, kinds))
	return kinds
}

// file has the three sections of a GGUF file.
type file struct {
	random                         *rand.Rand
	keys, tensors                  uint64
	metadata, descriptions, values []byte
}

func (f *file) set(key string, valueType uint32, value []byte) {
	f.keys++
	f.metadata = append(f.metadata, encode(text(key), valueType, value)...)
}

func (f *file) addTensor(name string, values []float32, shape ...int) {
	const float32Tensor = uint32(0)
	var sizes []uint64
	for _, size := range shape {
		sizes = append(sizes, uint64(size))
	}
	f.tensors++
	f.descriptions = append(f.descriptions, encode(text(name), uint32(len(sizes)), sizes, float32Tensor, uint64(len(f.values)))...)
	f.values = padded(append(f.values, encode(values)...))
}

func (f *file) noise(count int, deviation float64) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(f.random.NormFloat64() * deviation)
	}
	return values
}

func (f *file) bytes() []byte {
	const version = uint32(3)
	return append(padded(encode([]byte("GGUF"), version, f.tensors, f.keys, f.metadata, f.descriptions)), f.values...)
}

func padded(b []byte) []byte { return append(b, make([]byte, -len(b)&(alignment-1))...) }

func text(s string) []byte { return encode(uint64(len(s)), []byte(s)) }

// encode takes numbers of a fixed size, and slices of them.
func encode(values ...any) []byte {
	var encoded bytes.Buffer
	for _, value := range values {
		if err := binary.Write(&encoded, binary.LittleEndian, value); err != nil {
			log.Fatal(err)
		}
	}
	return encoded.Bytes()
}
