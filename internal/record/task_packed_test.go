package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"time"
)

// fill sets every stored field, so that one which the layout lacks is found.
func fill(v reflect.Value, random *rand.Rand) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case reflect.Int, reflect.Int64:
		v.SetInt(random.Int64() >> random.IntN(63) * int64(1-random.IntN(3)))
	case reflect.Float32, reflect.Float64:
		v.SetFloat(random.NormFloat64())
	case reflect.String:
		v.SetString("é" + strconv.Itoa(random.Int()))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), random) // the other stays zero
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]int{"http": random.Int(), "dns": random.Int()}))
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Unix(0, random.Int64()).UTC()))
			return
		}
		for field, value := range v.Fields() {
			if field.Tag.Get("json") != "-" {
				fill(value, random)
			}
		}
	default:
		panic("cannot fill a " + v.Type().String())
	}
}

func TestEveryFieldOfATaskIsPacked(t *testing.T) {
	for seed := range uint64(50) {
		var task Task
		fill(reflect.ValueOf(&task).Elem(), rand.New(rand.NewPCG(seed, 0)))
		packed := task.Pack()
		asInFormat1, _ := json.Marshal(task)
		for _, stored := range [][]byte{packed, asInFormat1} {
			var read Task
			if err := read.Unpack(stored); err != nil || !reflect.DeepEqual(read, task) {
				t.Fatalf("seed %d: %v\nstored %+v\nread   %+v", seed, err, task, read)
			}
		}
		for size := range packed {
			if new(Task).Unpack(packed[:size]) == nil {
				t.Fatalf("seed %d: the first %d of %d bytes pass for a task", seed, size, len(packed))
			}
		}
	}
}

func TestThePackedLayoutStaysAsItIs(t *testing.T) {
	var task Task
	fill(reflect.ValueOf(&task).Elem(), rand.New(rand.NewPCG(1, 1)))
	const want = "47bca72bb650aef9"
	if got := sha256.Sum256(task.Pack()); hex.EncodeToString(got[:8]) != want {
		t.Errorf("the sum is %x: stored tasks would be misread, unless packedLayout is raised and the old one still read", got[:8])
	}
}
