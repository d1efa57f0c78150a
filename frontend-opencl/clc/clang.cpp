#include "frontend-opencl/clc/clang.h"

#include <clang/Basic/DiagnosticLex.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace llvm;

namespace {

struct WatchedFiles : vfs::ProxyFileSystem {
    void (*will_read)(const char *);

    explicit WatchedFiles(void (*watcher)(const char *))
        : ProxyFileSystem(vfs::getRealFileSystem()), will_read(watcher) {}

    ErrorOr<vfs::Status> status(const Twine &path) override {
        will_read(path.str().c_str());
        return ProxyFileSystem::status(path);
    }

    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        will_read(path.str().c_str());
        return ProxyFileSystem::openFileForRead(path);
    }
};

// clang declares a built-in function only where its name means nothing else, so a program's own overload would hide it.
// This sees each token before the parser, and declares those that an overloadable declaration names.
struct OverloadWatcher {
    clang::CompilerInstance &compiler;
    clang::IdentifierInfo *last_name = nullptr; // if the last token was a name
    SmallVector<clang::IdentifierInfo *> names; // those before a parenthesis, since the statement began
    SmallPtrSet<clang::IdentifierInfo *, 8> declared;
    bool is_overloadable = false;

    explicit OverloadWatcher(clang::CompilerInstance &instance) : compiler(instance) {}

    void declare_builtin(clang::IdentifierInfo *name) {
        if (!declared.insert(name).second) return;
        clang::Sema &sema = compiler.getSema();
        clang::LookupResult found(sema, name, {}, clang::Sema::LookupOrdinaryName);
        found.suppressDiagnostics();
        if (!sema.LookupBuiltin(found)) return;
        for (clang::NamedDecl *function : found)
            if (function->hasAttr<clang::OverloadableAttr>()) sema.PushOnScopeChains(function, sema.TUScope, false);
    }

    void operator()(const clang::Token &token) {
        if (token.is(clang::tok::identifier)) {
            is_overloadable |= token.getIdentifierInfo()->getName().trim('_') == "overloadable";
            last_name = token.getIdentifierInfo();
            return;
        }
        if (token.is(clang::tok::l_paren) && last_name) names.push_back(last_name);
        last_name = nullptr;
        while (is_overloadable && !names.empty()) declare_builtin(names.pop_back_val());
        if (!token.isOneOf(clang::tok::semi, clang::tok::l_brace, clang::tok::r_brace)) return;
        names.clear();
        is_overloadable = false;
    }
};

// clang drops a plain inline definition that may not be inlined, and few programs have an external one.
struct InlineKeeper : clang::ASTConsumer {
    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        for (clang::Decl *declaration : group) {
            auto *function = dyn_cast<clang::FunctionDecl>(declaration);
            if (function && function->doesThisDeclarationHaveABody() && function->hasAttr<clang::NoInlineAttr>() &&
                function->getASTContext().GetGVALinkageForFunction(function) == clang::GVA_AvailableExternally)
                function->addAttr(clang::WeakAttr::CreateImplicit(function->getASTContext()));
        }
        return true;
    }
};

struct EmitModule : clang::EmitLLVMOnlyAction {
    using EmitLLVMOnlyAction::EmitLLVMOnlyAction;

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, StringRef file) override {
        compiler.getPreprocessor().setTokenWatcher(OverloadWatcher(compiler));
        std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
        consumers.push_back(std::make_unique<InlineKeeper>());
        consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(compiler, file));
        return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
    }
};

struct Printer : clang::TextDiagnosticPrinter {
    translation &result;

    Printer(clang::CompilerInstance &compiler, raw_ostream &log, translation &filled)
#if LLVM_VERSION_MAJOR >= 22
        : TextDiagnosticPrinter(log, compiler.getDiagnosticOpts()),
#else
        : TextDiagnosticPrinter(log, &compiler.getDiagnosticOpts()),
#endif
          result(filled) {
    }

    void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &message) override {
        TextDiagnosticPrinter::HandleDiagnostic(level, message);
        bool is_warning = !message.getDiags()->getDiagnosticIDs()->getWarningOptionForDiag(message.getID()).empty();
        result.breaks_language |= level == clang::DiagnosticsEngine::Error && !is_warning;
        result.has_error_directive |= message.getID() == clang::diag::err_pp_hash_error;
    }
};

LLVMModuleRef emit_module(ArrayRef<const char *> arguments, const source &source, raw_ostream &log,
                          translation &result) {
    auto all = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(makeIntrusiveRefCnt<WatchedFiles>(source.will_read));
    auto given = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
    all->pushOverlay(given);
    for (const source_file &file : ArrayRef(source.files, source.file_count))
        given->addFile(file.name, 0, MemoryBuffer::getMemBuffer(StringRef(file.text, file.size), file.name));

    clang::CompilerInstance compiler;
#if LLVM_VERSION_MAJOR >= 22
    compiler.setVirtualFileSystem(all);
#endif
    compiler.setVerboseOutputStream(log);
    compiler.createDiagnostics(new Printer(compiler, log, result));
    if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments, compiler.getDiagnostics()))
        return nullptr;
    compiler.createDiagnostics(new Printer(compiler, log, result)); // again, now that -w and -Werror are known
#if LLVM_VERSION_MAJOR < 22
    compiler.createFileManager(all);
#endif
    EmitModule action(unwrap(source.context));
    return compiler.ExecuteAction(action) ? wrap(action.takeModule().release()) : nullptr;
}

} // namespace

translation run_clang(const char *const *arguments, size_t argument_count, const source *source) {
    std::string text;
    raw_string_ostream log(text);
    translation result = {};
    result.module = emit_module(ArrayRef(arguments, argument_count), *source, log, result);
    result.log = strdup(text.c_str());
    return result;
}

char *demangle(const char *name) { return strdup(llvm::demangle(name).c_str()); }
