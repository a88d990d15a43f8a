//! The named ops that differ only in how they index their operands and in what they compute.
//!
//! A row gives the name, the operand types of its example, an [`Indexing`](super::indexing::Indexing)
//! and a [`Recipe`](super::scalar::Recipe).

use terrace_ir::class::IntElements;
use terrace_ir::decl::{OpInfo, Presence, PropInfo};
use terrace_ir::{AttrClass, OpKind, View};

use super::ElementwiseKind::*;
use super::Fill;
use super::indexing::Indexing::Identity;
use super::indexing::einsum;
use super::named::verify_named;
use super::scalar::Recipe::{Apply, MultiplyAdd, Pool, Quantized, Random};
use super::structured::{BUFFERIZE, OUTPUTS, Structure};

/// An op with inputs, outputs and no properties of its own.
const PLAIN: OpInfo = OpInfo { verify: Some(verify_named), ..*Fill::KIND.0 };

/// One whose windows have strides and dilations.
const WINDOWED: OpInfo = {
    const fn steps(name: &'static str) -> PropInfo {
        PropInfo { name, spec: IntElements::SPEC, presence: Presence::Optional }
    }
    const PROPS: &[PropInfo] = &[steps("dilations"), PropInfo { ..Fill::KIND.0.props[0] }, steps("strides")];
    OpInfo { props: PROPS, segments: Some(1), ..PLAIN }
};

/// A number stands for a memref of floats of that rank, and after `i` for one of integers.
#[rustfmt::skip]
macro_rules! example_type {
    (_) => { "i32" };
    (d) => { "f64" };
    (i1) => { "memref<?xi32>" };
    (i3) => { "memref<?x?x?xi32>" };
    (i4) => { "memref<?x?x?x?xi32>" };
    (b) => { "memref<?xi1>" };
    (0) => { "memref<f32>" };
    (1) => { "memref<?xf32>" };
    (2) => { "memref<?x?xf32>" };
    (3) => { "memref<?x?x?xf32>" };
    (4) => { "memref<?x?x?x?xf32>" };
    (5) => { "memref<?x?x?x?x?xf32>" };
    (6) => { "memref<?x?x?x?x?x?xf32>" };
}

macro_rules! rows {
    ($($shape:ident $summary:literal {
        $($name:literal [$first:tt $($input:tt)*] $output:tt $indexing:expr, $recipe:expr;)*
    })*) => {
        pub(super) const OPS: &[OpKind] = &[$($({
            static INFO: OpInfo = OpInfo {
                name: concat!("linalg.", $name),
                doc: concat!(
                    $summary, "\n\n    linalg.", $name, " ins(%a", $(", %b", stringify!($input),)* " : ",
                    example_type!($first), $(", ", example_type!($input),)* ") outs(%c : ", example_type!($output), ")"
                ),
                interfaces: &[&OUTPUTS, &BUFFERIZE, &Structure { indexing: $indexing, recipe: $recipe }],
                ..$shape
            };
            OpKind(&INFO)
        },)*)*];
    };
}

rows! {
    PLAIN "A product of matrices or vectors, added to the output." {
        "dot" [1 1] 0 einsum("k", "k,k->"), MultiplyAdd;
        "matvec" [2 1] 1 einsum("mk", "mk,k->m"), MultiplyAdd;
        "vecmat" [1 2] 1 einsum("nk", "k,kn->n"), MultiplyAdd;
        "batch_matvec" [3 2] 2 einsum("bmk", "bmk,bk->bm"), MultiplyAdd;
        "batch_vecmat" [2 3] 2 einsum("bnk", "bk,bkn->bn"), MultiplyAdd;
        "mmt4d" [4 4] 4 einsum("MNKmnk", "MKmk,NKnk->MNmn"), MultiplyAdd;
        "batch_mmt4d" [5 5] 5 einsum("bMNKmnk", "bMKmk,bNKnk->bMNmn"), MultiplyAdd;
        "quantized_matmul" [2 2 _ _] 2 einsum("mnk", "mk,kn->mn"), Quantized;
        "quantized_batch_matmul" [3 3 _ _] 3 einsum("bmnk", "bmk,bkn->bmn"), Quantized;
    }
    PLAIN "A convolution of one channel, added to the output." {
        "conv_1d" [1 1] 1 einsum("wx", "(wx),x->w"), MultiplyAdd;
        "conv_2d" [2 2] 2 einsum("hwyx", "(hy)(wx),yx->hw"), MultiplyAdd;
        "conv_3d" [3 3] 3 einsum("dhwzyx", "(dz)(hy)(wx),zyx->dhw"), MultiplyAdd;
    }
    WINDOWED "A convolution, added to the output. The name gives the layouts of image and filter." {
        "conv_1d_ncw_fcw" [3 3] 3 einsum("nfwcx", "nc(wx),fcx->nfw"), MultiplyAdd;
        "conv_1d_nwc_wcf" [3 3] 3 einsum("nwfxc", "n(wx)c,xcf->nwf"), MultiplyAdd;
        "conv_2d_nchw_fchw" [4 4] 4 einsum("nfhwcyx", "nc(hy)(wx),fcyx->nfhw"), MultiplyAdd;
        "conv_2d_nchw_fchw_q" [4 4 _ _] 4 einsum("nfhwcyx", "nc(hy)(wx),fcyx->nfhw"), Quantized;
        "conv_2d_ngchw_fgchw" [5 5] 5 einsum("ngfhwcyx", "ngc(hy)(wx),fgcyx->ngfhw"), MultiplyAdd;
        "conv_2d_ngchw_gfchw" [5 5] 5 einsum("ngfhwcyx", "ngc(hy)(wx),gfcyx->ngfhw"), MultiplyAdd;
        "conv_2d_ngchw_gfchw_q" [5 5 _ _] 5 einsum("ngfhwcyx", "ngc(hy)(wx),gfcyx->ngfhw"), Quantized;
        "conv_2d_nhwc_fhwc" [4 4] 4 einsum("nhwfyxc", "n(hy)(wx)c,fyxc->nhwf"), MultiplyAdd;
        "conv_2d_nhwc_fhwc_q" [4 4 _ _] 4 einsum("nhwfyxc", "n(hy)(wx)c,fyxc->nhwf"), Quantized;
        "conv_2d_nhwc_hwcf" [4 4] 4 einsum("nhwfyxc", "n(hy)(wx)c,yxcf->nhwf"), MultiplyAdd;
        "conv_2d_nhwc_hwcf_q" [4 4 _ _] 4 einsum("nhwfyxc", "n(hy)(wx)c,yxcf->nhwf"), Quantized;
        "conv_2d_nhwgc_gfhwc" [5 5] 5 einsum("nhwgfyxc", "n(hy)(wx)gc,gfyxc->nhwgf"), MultiplyAdd;
        "conv_2d_nhwgc_gfhwc_q" [5 5 _ _] 5 einsum("nhwgfyxc", "n(hy)(wx)gc,gfyxc->nhwgf"), Quantized;
        "conv_3d_ncdhw_fcdhw" [5 5] 5 einsum("nfdhwczyx", "nc(dz)(hy)(wx),fczyx->nfdhw"), MultiplyAdd;
        "conv_3d_ndhwc_dhwcf" [5 5] 5 einsum("ndhwfzyxc", "n(dz)(hy)(wx)c,zyxcf->ndhwf"), MultiplyAdd;
        "conv_3d_ndhwc_dhwcf_q" [5 5 _ _] 5 einsum("ndhwfzyxc", "n(dz)(hy)(wx)c,zyxcf->ndhwf"), Quantized;
    }
    WINDOWED "A convolution of each channel by itself, added to the output." {
        "depthwise_conv_1d_ncw_cw" [3 2] 3 einsum("nwcx", "nc(wx),cx->ncw"), MultiplyAdd;
        "depthwise_conv_1d_nwc_wc" [3 2] 3 einsum("nwcx", "n(wx)c,xc->nwc"), MultiplyAdd;
        "depthwise_conv_1d_nwc_wcm" [3 3] 4 einsum("nwcmx", "n(wx)c,xcm->nwcm"), MultiplyAdd;
        "depthwise_conv_2d_nchw_chw" [4 3] 4 einsum("nhwcyx", "nc(hy)(wx),cyx->nchw"), MultiplyAdd;
        "depthwise_conv_2d_nhwc_hwc" [4 3] 4 einsum("nhwcyx", "n(hy)(wx)c,yxc->nhwc"), MultiplyAdd;
        "depthwise_conv_2d_nhwc_hwc_q" [4 3 _ _] 4 einsum("nhwcyx", "n(hy)(wx)c,yxc->nhwc"), Quantized;
        "depthwise_conv_2d_nhwc_hwcm" [4 4] 5 einsum("nhwcmyx", "n(hy)(wx)c,yxcm->nhwcm"), MultiplyAdd;
        "depthwise_conv_2d_nhwc_hwcm_q" [4 4 _ _] 5 einsum("nhwcmyx", "n(hy)(wx)c,yxcm->nhwcm"), Quantized;
        "depthwise_conv_3d_ncdhw_cdhw" [5 4] 5 einsum("ndhwzyxc", "nc(dz)(hy)(wx),czyx->ncdhw"), MultiplyAdd;
        "depthwise_conv_3d_ndhwc_dhwc" [5 4] 5 einsum("ndhwzyxc", "n(dz)(hy)(wx)c,zyxc->ndhwc"), MultiplyAdd;
        "depthwise_conv_3d_ndhwc_dhwcm" [5 5] 6 einsum("ndhwmzyxc", "n(dz)(hy)(wx)c,zyxcm->ndhwcm"), MultiplyAdd;
    }
    WINDOWED "Combines each window with the output. The second input gives only the shape of the window." {
        "pooling_ncw_sum" [3 1] 3 einsum("ncwx", "nc(wx),x->ncw"), Pool(Add);
        "pooling_ncw_max" [3 1] 3 einsum("ncwx", "nc(wx),x->ncw"), Pool(MaxSigned);
        "pooling_nwc_sum" [3 1] 3 einsum("nwcx", "n(wx)c,x->nwc"), Pool(Add);
        "pooling_nwc_max" [3 1] 3 einsum("nwcx", "n(wx)c,x->nwc"), Pool(MaxSigned);
        "pooling_nwc_min" [3 1] 3 einsum("nwcx", "n(wx)c,x->nwc"), Pool(MinSigned);
        "pooling_nwc_max_unsigned" [i3 1] i3 einsum("nwcx", "n(wx)c,x->nwc"), Pool(MaxUnsigned);
        "pooling_nwc_min_unsigned" [i3 1] i3 einsum("nwcx", "n(wx)c,x->nwc"), Pool(MinUnsigned);
        "pooling_nchw_sum" [4 2] 4 einsum("nchwyx", "nc(hy)(wx),yx->nchw"), Pool(Add);
        "pooling_nchw_max" [4 2] 4 einsum("nchwyx", "nc(hy)(wx),yx->nchw"), Pool(MaxSigned);
        "pooling_nhwc_sum" [4 2] 4 einsum("nhwcyx", "n(hy)(wx)c,yx->nhwc"), Pool(Add);
        "pooling_nhwc_max" [4 2] 4 einsum("nhwcyx", "n(hy)(wx)c,yx->nhwc"), Pool(MaxSigned);
        "pooling_nhwc_min" [4 2] 4 einsum("nhwcyx", "n(hy)(wx)c,yx->nhwc"), Pool(MinSigned);
        "pooling_nhwc_max_unsigned" [i4 2] i4 einsum("nhwcyx", "n(hy)(wx)c,yx->nhwc"), Pool(MaxUnsigned);
        "pooling_nhwc_min_unsigned" [i4 2] i4 einsum("nhwcyx", "n(hy)(wx)c,yx->nhwc"), Pool(MinUnsigned);
        "pooling_ndhwc_sum" [5 3] 5 einsum("ndhwczyx", "n(dz)(hy)(wx)c,zyx->ndhwc"), Pool(Add);
        "pooling_ndhwc_max" [5 3] 5 einsum("ndhwczyx", "n(dz)(hy)(wx)c,zyx->ndhwc"), Pool(MaxSigned);
        "pooling_ndhwc_min" [5 3] 5 einsum("ndhwczyx", "n(dz)(hy)(wx)c,zyx->ndhwc"), Pool(MinSigned);
    }
    PLAIN "Applies a function to each element, with no conversion or broadcast." {
        "exp" [1] 1 Identity, Apply(Exp);
        "log" [1] 1 Identity, Apply(Log);
        "abs" [1] 1 Identity, Apply(Abs);
        "ceil" [1] 1 Identity, Apply(Ceil);
        "floor" [1] 1 Identity, Apply(Floor);
        "negf" [1] 1 Identity, Apply(NegF);
        "reciprocal" [1] 1 Identity, Apply(Reciprocal);
        "round" [1] 1 Identity, Apply(Round);
        "sqrt" [1] 1 Identity, Apply(Sqrt);
        "rsqrt" [1] 1 Identity, Apply(Rsqrt);
        "square" [1] 1 Identity, Apply(Square);
        "tanh" [1] 1 Identity, Apply(Tanh);
        "erf" [1] 1 Identity, Apply(Erf);
        "add" [1 1] 1 Identity, Apply(Add);
        "sub" [1 1] 1 Identity, Apply(Sub);
        "mul" [1 1] 1 Identity, Apply(Mul);
        "div" [1 1] 1 Identity, Apply(Div);
        "max" [1 1] 1 Identity, Apply(MaxSigned);
        "min" [1 1] 1 Identity, Apply(MinSigned);
        "powf" [1 1] 1 Identity, Apply(PowF);
        "div_unsigned" [i1 i1] i1 Identity, Apply(DivUnsigned);
        "select" [b 1 1] 1 Identity, Apply(Select);
    }
    PLAIN "Fills a matrix with pseudo-random numbers, given a minimum, a maximum and a seed." {
        "fill_rng_2d" [d d _] 2 einsum("mn", "->mn"), Random;
    }
}
