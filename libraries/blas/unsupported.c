// The rest of cuBLAS, so that a program which names it still loads.
#include "libraries/blas/blas.h"

static blas_status refuse(const char *name) {
    say_error(
        "twinwarp does not implement %s. It has BLAS in float and double, and GEMM in most types, through cublas_v2.h",
        name);
    return BLAS_NOT_SUPPORTED;
}

#define ONE(name)                                                                                                      \
    EXPORT blas_status cublas##name(void) { return refuse(__func__); }
#define BOTH(name) ONE(name) ONE(name##_64)
ONE(Init) // of the legacy interface, whose other functions cannot return an error
// clang-format off
BOTH(AsumEx) BOTH(AxpyEx) BOTH(Caxpy_v2) BOTH(Ccopy_v2) BOTH(Cdgmm) BOTH(Cdotc_v2) BOTH(Cdotu_v2) BOTH(Cgbmv_v2)
BOTH(Cgeam) BOTH(Cgemm3m) BOTH(Cgemm3mBatched) BOTH(Cgemm3mEx) BOTH(Cgemm3mStridedBatched) BOTH(CgemmEx)
BOTH(CgemvBatched) BOTH(CgemvStridedBatched) ONE(Cgemv_v2_64) BOTH(Cgerc_v2) BOTH(Cgeru_v2) BOTH(Chbmv_v2)
BOTH(Chemm_v2) BOTH(Chemv_v2) BOTH(Cher2_v2) BOTH(Cher2k_v2) BOTH(Cher_v2) BOTH(Cherk3mEx) BOTH(CherkEx) BOTH(Cherk_v2)
BOTH(Cherkx) BOTH(Chpmv_v2) BOTH(Chpr2_v2) BOTH(Chpr_v2) BOTH(CopyEx) BOTH(Crot_v2) BOTH(Cscal_v2) BOTH(Csrot_v2)
BOTH(Csscal_v2) BOTH(Cswap_v2) BOTH(Csymm_v2) BOTH(Csymv_v2) BOTH(Csyr2_v2) BOTH(Csyr2k_v2) BOTH(Csyr_v2)
BOTH(Csyrk3mEx) BOTH(CsyrkEx) BOTH(Csyrk_v2) BOTH(Csyrkx) BOTH(Ctbmv_v2) BOTH(Ctbsv_v2) BOTH(Ctpmv_v2) BOTH(Ctpsv_v2)
BOTH(Ctrmm_v2) BOTH(Ctrmv_v2) BOTH(CtrsmBatched) BOTH(Ctrsm_v2) BOTH(Ctrsv_v2) BOTH(Ddgmm) BOTH(DgemmGroupedBatched)
BOTH(DgemvBatched) BOTH(DgemvStridedBatched) ONE(DotEx_64) BOTH(DotcEx) BOTH(Dsyrkx) BOTH(DtrsmBatched) BOTH(Dzasum_v2)
BOTH(Dznrm2_v2) BOTH(GemmGroupedBatchedEx) BOTH(HSHgemvBatched) BOTH(HSHgemvStridedBatched) BOTH(HSSgemvBatched)
BOTH(HSSgemvStridedBatched) BOTH(IamaxEx) BOTH(IaminEx) BOTH(Icamax_v2) BOTH(Icamin_v2) BOTH(Izamax_v2) BOTH(Izamin_v2)
BOTH(Nrm2Ex) BOTH(RotEx) BOTH(RotmEx) BOTH(ScalEx) BOTH(Scasum_v2) BOTH(Scnrm2_v2) BOTH(Sdgmm) BOTH(SgemmGroupedBatched)
BOTH(SgemvBatched) BOTH(SgemvStridedBatched) BOTH(Ssyrkx) BOTH(StrsmBatched) BOTH(SwapEx) BOTH(TSSgemvBatched)
BOTH(TSSgemvStridedBatched) BOTH(TSTgemvBatched) BOTH(TSTgemvStridedBatched) BOTH(Zaxpy_v2) BOTH(Zcopy_v2) BOTH(Zdgmm)
BOTH(Zdotc_v2) BOTH(Zdotu_v2) BOTH(Zdrot_v2) BOTH(Zdscal_v2) BOTH(Zgbmv_v2) BOTH(Zgeam) BOTH(Zgemm3m) BOTH(ZgemvBatched)
BOTH(ZgemvStridedBatched) ONE(Zgemv_v2_64) BOTH(Zgerc_v2) BOTH(Zgeru_v2) BOTH(Zhbmv_v2) BOTH(Zhemm_v2) BOTH(Zhemv_v2)
BOTH(Zher2_v2) BOTH(Zher2k_v2) BOTH(Zher_v2) BOTH(Zherk_v2) BOTH(Zherkx) BOTH(Zhpmv_v2) BOTH(Zhpr2_v2) BOTH(Zhpr_v2)
BOTH(Zrot_v2) BOTH(Zscal_v2) BOTH(Zswap_v2) BOTH(Zsymm_v2) BOTH(Zsymv_v2) BOTH(Zsyr2_v2) BOTH(Zsyr2k_v2) BOTH(Zsyr_v2)
BOTH(Zsyrk_v2) BOTH(Zsyrkx) BOTH(Ztbmv_v2) BOTH(Ztbsv_v2) BOTH(Ztpmv_v2) BOTH(Ztpsv_v2) BOTH(Ztrmm_v2) BOTH(Ztrmv_v2)
BOTH(ZtrsmBatched) BOTH(Ztrsm_v2) BOTH(Ztrsv_v2) ONE(CgelsBatched) ONE(CgeqrfBatched) ONE(CgetrfBatched)
ONE(CgetriBatched) ONE(CgetrsBatched) ONE(CmatinvBatched) ONE(Crotg_v2) ONE(Ctpttr) ONE(Ctrttp) ONE(Dasum_v2_64)
ONE(Daxpy_v2_64) ONE(Dcopy_v2_64) ONE(Ddot_v2_64) ONE(Dgbmv_v2_64) ONE(Dgeam_64) ONE(DgelsBatched) ONE(Dgemv_v2_64)
ONE(DgeqrfBatched) ONE(Dger_v2_64) ONE(DgetrfBatched) ONE(DgetriBatched) ONE(DgetrsBatched) ONE(DmatinvBatched)
ONE(Dnrm2_v2_64) ONE(Drot_v2_64) ONE(Drotm_v2_64) ONE(Dsbmv_v2_64) ONE(Dscal_v2_64) ONE(Dspmv_v2_64) ONE(Dspr2_v2_64)
ONE(Dspr_v2_64) ONE(Dswap_v2_64) ONE(Dsymm_v2_64) ONE(Dsymv_v2_64) ONE(Dsyr2_v2_64) ONE(Dsyr2k_v2_64) ONE(Dsyr_v2_64)
ONE(Dsyrk_v2_64) ONE(Dtbmv_v2_64) ONE(Dtbsv_v2_64) ONE(Dtpmv_v2_64) ONE(Dtpsv_v2_64) ONE(Dtpttr) ONE(Dtrmm_v2_64)
ONE(Dtrmv_v2_64) ONE(Dtrsm_v2_64) ONE(Dtrsv_v2_64) ONE(Dtrttp) ONE(GetCudartVersion)
ONE(GetEmulationSpecialValuesSupport) ONE(GetEmulationStrategy) ONE(GetFixedPointEmulationMantissaBitCountPointer)
ONE(GetFixedPointEmulationMantissaBitOffset) ONE(GetFixedPointEmulationMantissaControl)
ONE(GetFixedPointEmulationMaxMantissaBitCount) ONE(GetLoggerCallback) ONE(GetMatrixAsync_64) ONE(GetMatrix_64)
ONE(GetSmCountTarget) ONE(GetVectorAsync_64) ONE(GetVector_64) ONE(Idamax_v2_64) ONE(Idamin_v2_64) ONE(Isamax_v2_64)
ONE(Isamin_v2_64) ONE(LoggerConfigure) ONE(RotgEx) ONE(RotmgEx) ONE(Sasum_v2_64) ONE(Saxpy_v2_64) ONE(Scopy_v2_64)
ONE(Sdot_v2_64) ONE(SetEmulationSpecialValuesSupport) ONE(SetEmulationStrategy) ONE(SetEnvironmentMode)
ONE(SetFixedPointEmulationMantissaBitCountPointer) ONE(SetFixedPointEmulationMantissaBitOffset)
ONE(SetFixedPointEmulationMantissaControl) ONE(SetFixedPointEmulationMaxMantissaBitCount) ONE(SetLoggerCallback)
ONE(SetMatrixAsync_64) ONE(SetMatrix_64) ONE(SetSmCountTarget) ONE(SetVectorAsync_64) ONE(SetVector_64) ONE(Sgbmv_v2_64)
ONE(Sgeam_64) ONE(SgelsBatched) ONE(Sgemv_v2_64) ONE(SgeqrfBatched) ONE(Sger_v2_64) ONE(SgetrfBatched)
ONE(SgetriBatched) ONE(SgetrsBatched) ONE(SmatinvBatched) ONE(Snrm2_v2_64) ONE(Srot_v2_64) ONE(Srotm_v2_64)
ONE(Ssbmv_v2_64) ONE(Sscal_v2_64) ONE(Sspmv_v2_64) ONE(Sspr2_v2_64) ONE(Sspr_v2_64) ONE(Sswap_v2_64) ONE(Ssymm_v2_64)
ONE(Ssymv_v2_64) ONE(Ssyr2_v2_64) ONE(Ssyr2k_v2_64) ONE(Ssyr_v2_64) ONE(Ssyrk_v2_64) ONE(Stbmv_v2_64) ONE(Stbsv_v2_64)
ONE(Stpmv_v2_64) ONE(Stpsv_v2_64) ONE(Stpttr) ONE(Strmm_v2_64) ONE(Strmv_v2_64) ONE(Strsm_v2_64) ONE(Strsv_v2_64)
ONE(Strttp) ONE(Uint8gemmBias) ONE(Xerbla) ONE(XtCgemm) ONE(XtChemm) ONE(XtCher2k) ONE(XtCherk) ONE(XtCherkx)
ONE(XtCreate) ONE(XtCspmm) ONE(XtCsymm) ONE(XtCsyr2k) ONE(XtCsyrk) ONE(XtCsyrkx) ONE(XtCtrmm) ONE(XtCtrsm)
ONE(XtDestroy) ONE(XtDeviceSelect) ONE(XtDgemm) ONE(XtDspmm) ONE(XtDsymm) ONE(XtDsyr2k) ONE(XtDsyrk) ONE(XtDsyrkx)
ONE(XtDtrmm) ONE(XtDtrsm) ONE(XtGetBlockDim) ONE(XtGetNumBoards) ONE(XtGetPinningMemMode) ONE(XtMaxBoards)
ONE(XtSetBlockDim) ONE(XtSetCpuRatio) ONE(XtSetCpuRoutine) ONE(XtSetPinningMemMode) ONE(XtSgemm) ONE(XtSspmm)
ONE(XtSsymm) ONE(XtSsyr2k) ONE(XtSsyrk) ONE(XtSsyrkx) ONE(XtStrmm) ONE(XtStrsm) ONE(XtZgemm) ONE(XtZhemm) ONE(XtZher2k)
ONE(XtZherk) ONE(XtZherkx) ONE(XtZspmm) ONE(XtZsymm) ONE(XtZsyr2k) ONE(XtZsyrk) ONE(XtZsyrkx) ONE(XtZtrmm) ONE(XtZtrsm)
ONE(ZgelsBatched) ONE(ZgeqrfBatched) ONE(ZgetrfBatched) ONE(ZgetriBatched) ONE(ZgetrsBatched) ONE(ZmatinvBatched)
ONE(Zrotg_v2) ONE(Ztpttr) ONE(Ztrttp)
    // clang-format on
