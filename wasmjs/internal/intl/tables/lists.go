package tables

import "encoding/binary"

// Lists reads a member that is a series of lists of varints, each after its length.
type Lists []byte

func (l *Lists) number() int32 {
	n, size := binary.Varint(*l)
	*l = (*l)[size:]
	return int32(n)
}

// Next returns the next list.
func (l *Lists) Next() []int32 {
	list := make([]int32, l.number())
	for i := range list {
		list[i] = l.number()
	}
	return list
}

// NextSums returns the next list, which is stored as the difference of each number from the one before.
func (l *Lists) NextSums() []int32 {
	list := l.Next()
	for i := 1; i < len(list); i++ {
		list[i] += list[i-1]
	}
	return list
}
