// Polynomials, lowest power first. Each is a fit, weighted by the error of the function that uses it;
// the number after it is that error, relative, as a power of two.
#pragma once

// clang-format off
// (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2
static constant float expm1_float[] = { // -26
    0x1.fffffep-2f, 0x1.5554aap-3f, 0x1.55568p-5f, 0x1.122d06p-7f, 0x1.6beae8p-10f};
static constant double expm1_double[] = { // -55
    0x1.0000000000005p-1, 0x1.5555555555538p-3, 0x1.5555555551e26p-5, 0x1.11111111191abp-7, 0x1.6c16c18013efbp-10,
    0x1.a01a01756249fp-13, 0x1.a019a3a070aa4p-16, 0x1.71de848d4d965p-19, 0x1.28a5c92728a29p-22, 0x1.ae764220729e8p-26};

// (ln(1 + f) - f) / f^2, for 1 + f within a factor of sqrt(2) of 1
static constant float log1p_float[] = { // -27
    -0x1.fffff8p-2f, 0x1.55555p-2f, -0x1.000428p-2f, 0x1.99a3f8p-3f, -0x1.542732p-3f, 0x1.22713cp-3f, -0x1.0f38bep-3f,
    0x1.084a7ep-3f, -0x1.382e58p-4f};

// (atanh(s) - s - s^3 / 3) / s^5, in s^2, for |s| <= 3 - 2 sqrt(2)
static constant float atanh_float[] = { // -36
    0x1.999ap-3f, 0x1.245286p-3f, 0x1.dfa042p-4f};
static constant double atanh_double[] = { // -73
    0x1.9999999999995p-3, 0x1.2492492493154p-3, 0x1.c71c71c5637cep-4, 0x1.745d183e667f3p-4, 0x1.3b135fd9d6d62p-4,
    0x1.112118e987258p-4, 0x1.de25101e46907p-5, 0x1.eb7f88fbfe35ep-5};

// (sin(r) - r) / r^3, in r^2, for |r| <= pi / 4
static constant float sin_float[] = { // -27
    -0x1.555544p-3f, 0x1.110694p-7f, -0x1.9908dep-13f};
static constant double sin_double[] = { // -57
    -0x1.5555555555546p-3, 0x1.111111110f32p-7, -0x1.a01a019b617d8p-13, 0x1.71de34dba2e47p-19,
    -0x1.ae5de9e20bc09p-26, 0x1.5d6e731d90497p-33};

// (cos(r) - 1) / r^2, likewise
static constant float cos_float[] = { // -33
    -0x1p-1f, 0x1.55553cp-5f, -0x1.6c0752p-10f, 0x1.98ed5p-16f};
static constant double cos_double[] = { // -64
    -0x1p-1, 0x1.5555555555535p-5, -0x1.6c16c16c1354p-10, 0x1.a01a019aa2d25p-16,
    -0x1.27e4f6ce07b19p-22, 0x1.1ee92fac713a1p-29, -0x1.8f56568742588p-37};

// (tan(r) - r) / r^3, likewise
static constant float tan_float[] = { // -25
    0x1.5554a8p-2f, 0x1.11385ep-3f, 0x1.b436ep-5f, 0x1.997db6p-6f, 0x1.257be8p-9f, 0x1.443e52p-7f};
static constant double tan_double[] = { // -58
    0x1.5555555555567p-2, 0x1.111111110faa2p-3, 0x1.ba1ba1bb531e7p-5, 0x1.664f483e54305p-6, 0x1.226e3e4de4c3cp-7,
    0x1.d6d24ccb180dap-9, 0x1.7db9f554142ep-10, 0x1.346a2006d0608p-11, 0x1.01d356210668ap-12, 0x1.481213817088fp-14,
    0x1.41f47796f2069p-14, -0x1.3a59ab9a329f7p-15, 0x1.e96653f863fdep-15, -0x1.e6795099551c8p-16,
    0x1.6b73acb114b84p-17};

// (atan(t) - t) / t^3, in t^2, for |t| <= 1
static constant float atan_float[] = { // -26
    -0x1.5554e6p-2f, 0x1.997acep-3f, -0x1.231bp-3f, 0x1.b5661cp-4f, -0x1.367b22p-4f, 0x1.64c032p-5f, -0x1.0f9fa6p-6f,
    0x1.85cfc6p-9f};
static constant double atan_double[] = { // -55
    -0x1.5555555555463p-2, 0x1.9999999985b4ep-3, -0x1.2492491ff6596p-3, 0x1.c71c70af69c07p-4, -0x1.745d0342aff36p-4,
    0x1.3b12be0a62656p-4, -0x1.1108ede50acefp-4, 0x1.e17b6becac56dp-5, -0x1.ad3fcda8f1cd7p-5, 0x1.7f0adb03f546cp-5,
    -0x1.4f9db4a6d2e52p-5, 0x1.17b0ec287a699p-5, -0x1.a8c73324417fbp-6, 0x1.17d58830bb699p-6, -0x1.2f7f93c9e84dfp-7,
    0x1.ff0034ba754bcp-9, -0x1.355abb6d123d2p-10, 0x1.db6a85b57b92cp-13, -0x1.5a6374bafe3fbp-16};

// (asin(s) - s) / s^3, in s^2, for |s| <= 0.57
static constant float asin_float[] = { // -24
    0x1.555788p-3f, 0x1.327d76p-4f, 0x1.808e7ap-5f, 0x1.1e2308p-6f, 0x1.af7936p-5f};
static constant double asin_double[] = { // -53
    0x1.5555555555d1fp-3, 0x1.333333324be72p-4, 0x1.6db6dc03a0c6cp-5, 0x1.f1c6eb96b18bbp-6, 0x1.6e9051e224569p-6,
    0x1.1c05317394b21p-6, 0x1.cfaa8dd7e9968p-7, 0x1.4e687a38b90cp-7, 0x1.0f6339a2cfadap-6, -0x1.f366aa340e68ep-7,
    0x1.fa84ceb54b956p-5, -0x1.213fac6716e1fp-4, 0x1.ea63ae0db2e6ap-5};

// (sinh(a) - a) / a^3, in a^2, for |a| <= 1
static constant float sinh_float[] = { // -25
    0x1.55559ap-3f, 0x1.10f6ep-7f, 0x1.ab589p-13f};
static constant double sinh_double[] = { // -63
    0x1.5555555555556p-3, 0x1.11111111110a1p-7, 0x1.a01a01a029205p-13, 0x1.71de3a45f6c8p-19, 0x1.ae646766c540dp-26,
    0x1.611a3a0d04dc3p-33, 0x1.b4cf7db6e7b47p-41};

// (tanh(a) - a) / a^3, in a^2, for |a| <= 0.625
static constant float tanh_float[] = { // -27
    -0x1.555534p-2f, 0x1.110766p-3f, -0x1.b843e4p-5f, 0x1.525452p-6f, -0x1.76a0e8p-8f};
static constant double tanh_double[] = { // -56
    -0x1.5555555555503p-2, 0x1.111111110b099p-3, -0x1.ba1ba1b52eed3p-5, 0x1.664f478195f04p-6, -0x1.226e16d00357cp-7,
    0x1.d6cf3b61103ccp-9, -0x1.7d695d66e35c5p-10, 0x1.336a906e2de53p-11, -0x1.df77d51cbbe12p-13, 0x1.43db4deb94405p-14,
    -0x1.0e31511ce4359p-16};

// erf(a) / a - 1, in a^2, for a <= 1
static constant float small_erf_float[] = { // -30
    0x1.06eba8p-3f, -0x1.81274p-2f, 0x1.ce2d5p-4f, -0x1.b7fe8ep-6f, 0x1.542deep-8f, -0x1.a5099ep-11f, 0x1.4c2f4cp-14f};

// -ln(erfc(a)) / a, until erf(a) rounds to 1
static constant float erf_float[] = { // -24
    0x1.20dd76p0f, 0x1.45f296p-1f, 0x1.a5219cp-4f, -0x1.3c9e74p-6f, 0x1.ba553ap-13f, 0x1.470fap-10f, -0x1.8de7e8p-12f,
    0x1.53ae9cp-15f};
static constant double erf_double[] = { // -52
    0x1.20dd750429b6cp0, 0x1.45f306dc9cb0ap-1, 0x1.a4f4e2a169faep-4, -0x1.39668579a578dp-6, -0x1.b6b72bfdb2b2p-13,
    0x1.bca710382fa22p-10, -0x1.356b0214b6d89p-11, 0x1.b4a094a899308p-16, 0x1.0cf34ec2ede35p-14, -0x1.e6f087eec73acp-16,
    0x1.403b2c971e0dbp-19, 0x1.0c5ef029a0e8dp-18, -0x1.766d1e752aa8dp-19, 0x1.241df4cf7e522p-20, -0x1.3c2b4902c8347p-22,
    0x1.e8e5011c4679ap-25, -0x1.01771d91393b4p-27, 0x1.2dabbfafc28acp-31, 0x1.5c4ff934d9df8p-38, -0x1.89df1803bec7dp-38,
    0x1.277593d888c4dp-41, -0x1.3df4ff80ca268p-46};

// (a + 4) e^(a^2) erfc(a), in (a - 4) / (a + 4), until erfc(a) rounds to 0
static constant float erfc_float[] = { // -30
    0x1.18932cp0f, -0x1.f3fe32p-1f, 0x1.8be204p-1f, -0x1.14eaaep-1f, 0x1.52cab4p-2f, -0x1.6466cep-3f, 0x1.38d342p-4f,
    -0x1.aed18ep-6f, 0x1.97506ep-8f, -0x1.9b8154p-12f, -0x1.8d3a5p-11f};
static constant double erfc_double[] = { // -58
    0x1.18932bf08e154p0, -0x1.f3fe31ecb49cp-1, 0x1.8be202d26c703p-1, -0x1.14eacb1ad02e2p-1, 0x1.52cac23710289p-2,
    -0x1.645fd8a4bf2e9p-3, 0x1.38dbd2c8dc21ep-4, -0x1.b00c052a9fb49p-6, 0x1.908f472832862p-8, -0x1.269b55ae3d6b9p-12,
    -0x1.dd2846a548963p-12, 0x1.72cdcd9649ff8p-13, -0x1.e7e6d63b8bf05p-19, -0x1.3c72bf99ab99ap-16,
    0x1.3b08111193a42p-18, 0x1.7ed05c817fc91p-20, -0x1.c63377ae40505p-21, -0x1.4eea39dc00224p-24, 0x1.0a2c36410f8f5p-23,
    0x1.66d9ef5d327a1p-29, -0x1.087aa6c789b32p-26, -0x1.a5ceb4cf1d14p-32, 0x1.17a00c016d432p-30};

// (1 / gamma(1 + f) - 1) / f, for |f| <= 1 / 2
static constant float gamma_float[] = { // -28
    0x1.2788dp-1f, -0x1.4fcf4p-1f, -0x1.5815e2p-5f, 0x1.5512bp-3f, -0x1.59afc2p-5f, -0x1.3bbb94p-7f, 0x1.d9507cp-8f,
    -0x1.1ea374p-10f, -0x1.dfa8fep-13f};
static constant double gamma_double[] = { // -59
    0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa2ep-1, -0x1.5815e8fa2707p-5, 0x1.5512320b43fc3p-3, -0x1.59af103c3335ap-5,
    -0x1.3b4af28484cc4p-7, 0x1.d919c527227bp-8, -0x1.317112cd91797p-10, -0x1.c364fccf5e75cp-13, 0x1.0c8a788c911cfp-13,
    -0x1.51cef9de3a6bap-16, -0x1.4fac5c73bbcc6p-20, 0x1.3045d562b783ap-20, -0x1.b9b571cd8b93dp-23,
    0x1.5373bbedec099p-28, 0x1.5f9b5d829aefcp-28};

// ln(gamma(a)) - (a - 1/2) (ln(a) - 1), in 1 / a, for a >= 10
static constant float log_stirling_float[] = { // -27
    0x1.acfe34p-2f, 0x1.5565ap-4f, -0x1.b3468ep-12f};
static constant double log_stirling_double[] = { // -56
    0x1.acfe390c97d67p-2, 0x1.5555555557998p-4, -0x1.cecb4eaa4ba1ep-36, -0x1.6c16afe99e02ap-9, -0x1.49d50631dde5ep-24,
    0x1.a0e87e282d56cp-11, -0x1.1082aa112af3ap-16, -0x1.105f495a0ae7fp-11};

// gamma(a) / (a^(a - 1/2) e^-a), in 1 / a, for a >= 3 / 2
static constant float stirling_float[] = { // -30
    0x1.40d932p1f, 0x1.abcc26p-3f, 0x1.1d5ef6p-7f, -0x1.bb1a94p-8f, -0x1.f0d4f2p-12f, 0x1.0f6d8cp-9f, -0x1.9dc358p-11f};
static constant double stirling_double[] = { // -54
    0x1.40d931ff62706p1, 0x1.abcc42a9d7fa2p-3, 0x1.1d32d72036e87p-7, -0x1.b879319a00d9dp-8, -0x1.2d906b946e791p-11,
    0x1.018f53766ffcp-9, 0x1.7674ae72b8817p-13, -0x1.8f257d07261dap-10, 0x1.4f702e9f866d4p-13, 0x1.d0cf805866b4ap-12,
    0x1.e7e81367f43afp-8, -0x1.d7d96a482e5a5p-6, 0x1.d6e6c6000fd91p-5, -0x1.3ac62914bd239p-4, 0x1.2c213948d6374p-4,
    -0x1.986f184058bafp-5, 0x1.7c3ba9932374bp-6, -0x1.b44711be3ccbp-8, 0x1.d2c2335c7987fp-11};

// The bits of 2 / pi, after a word for its whole part.
static constant ulong two_over_pi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
// clang-format on
