// Prints the container that LLVM 23's own writer makes of two small images. That release's headers
// are not packaged, but its structures are those of 22.
#include <cstdio>
#include <llvm/Object/OffloadBinary.h>

using namespace llvm;
using Image = object::OffloadBinary::OffloadingImage;

SmallString<0> write_23(ArrayRef<Image>) asm("_ZN4llvm6object13OffloadBinary5writeENS_8ArrayRefINS1_15OffloadingImageEEE");

int main()
{
    Image images[2];
    for (int i = 0; i < 2; i++) {
        images[i].TheImageKind = object::IMG_Object;
        images[i].TheOffloadKind = i ? object::OFK_HIP : object::OFK_OpenMP;
        images[i].StringData["arch"] = i ? "gfx90a" : "";
        images[i].StringData["triple"] = i ? "amdgcn-amd-amdhsa" : "sa";
        images[i].Image = MemoryBuffer::getMemBuffer(i ? "second" : "first");
    }
    SmallString<0> bytes = write_23(images);
    return std::fwrite(bytes.data(), bytes.size(), 1, stdout) != 1;
}
