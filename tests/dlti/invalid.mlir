// RUN: terrace opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{repeated DLTI key}}
module attributes {dlti.map = #dlti.map<"a" = 1, "a" = 2>} {}

// -----

// expected-error@+1 {{expected to be a #dlti.map attribute}}
module attributes {dlti.map = 1} {}

// -----

// expected-error@+1 {{either 'big' or 'little'}}
module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "middle">} {}

// -----

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
// expected-error@+1 {{does not combine}}
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 64>} {}
}
