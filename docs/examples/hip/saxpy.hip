// Needs no ROCm headers.
extern "C" __attribute__((global)) void saxpy(int n, float a, const float *x, float *y)
{
    int i = __builtin_amdgcn_workitem_id_x();
    if (i < n)
        y[i] += a * x[i];
}
