break work
run
print section
print text
continue
backtrace
print n
up
print open(2, 2)
print automatic
print first%tags(3)
print first%weights
print first%next%label
print shifted(3)
print any
print object%label
print flag
print flag_2
print *target_of
print calls
print deferred
print in_common
print counter
print offsets(-1)
print answer
up
print grid(1, 2)
print table
